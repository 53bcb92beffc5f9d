# The shared library, from the objects of the static library.

add_library(sincline-shared SHARED $<TARGET_OBJECTS:sincline>)
add_library(sincline::shared ALIAS sincline-shared)
set_target_properties(sincline-shared PROPERTIES
  OUTPUT_NAME sincline
  EXPORT_NAME sincline
  VERSION ${PROJECT_VERSION}
  SOVERSION 0  # It belongs to the C interface, which only ever grows.
  LINKER_LANGUAGE CXX)
if(NOT SINCLINE_INSTALL)
  set_target_properties(sincline-shared PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
target_compile_features(sincline-shared INTERFACE cxx_std_20)
target_include_directories(sincline-shared INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/engine/include>)
target_link_libraries(sincline-shared PRIVATE sincline)

if(MSVC)
  set_target_properties(sincline-shared PROPERTIES
    WINDOWS_EXPORT_ALL_SYMBOLS ON ARCHIVE_OUTPUT_NAME sincline-dll)
  return()
endif()

set(exports ${PROJECT_BINARY_DIR}/exports.$<IF:$<BOOL:${WIN32}>,def,map>)
set(exporter ${CMAKE_CURRENT_LIST_DIR}/WriteExports.cmake)
add_custom_command(TARGET sincline-shared PRE_LINK VERBATIM
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DARCHIVE=$<TARGET_FILE:sincline> -DOUTPUT=${exports}
          -DRELEASE=${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} -DSYSTEM=${CMAKE_SYSTEM_NAME}
          -P ${exporter})
set_property(TARGET sincline-shared PROPERTY LINK_DEPENDS ${exporter})

if(WIN32)
  set_target_properties(sincline-shared PROPERTIES PREFIX "")
  target_link_options(sincline-shared PRIVATE ${exports})
  return()
elseif(APPLE)
  target_link_options(sincline-shared PRIVATE LINKER:-exported_symbols_list,${exports})
  return()
endif()

# now: no audio thread may be the first to look a symbol up.
# nodelete: a worker whose device hangs outlives its engine, and must not lose its code.
target_link_options(sincline-shared PRIVATE
  LINKER:--version-script=${exports} LINKER:-z,now LINKER:-z,nodelete)
if(NOT SINCLINE_SANITIZE)
  target_link_options(sincline-shared PRIVATE LINKER:--no-undefined)
endif()
