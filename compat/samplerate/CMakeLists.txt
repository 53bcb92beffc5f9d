add_library(sincline-samplerate SHARED
  api.cpp
  design.cpp
  interpolator.cpp
  sinc_converter.cpp
  sinc_filter.cpp
  texts.cpp)
target_include_directories(sincline-samplerate PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(sincline-samplerate PRIVATE SINCLINE_VERSION="${PROJECT_VERSION}")
# The linker takes only the CPU's kernels out of the archive.
target_link_libraries(sincline-samplerate PRIVATE sincline)

# It is never unloaded, because its tables are never freed.
set(symbols ${CMAKE_CURRENT_SOURCE_DIR}/symbols.map)
target_link_options(sincline-samplerate PRIVATE
  "LINKER:--version-script=${symbols}" LINKER:--as-needed LINKER:--gc-sections LINKER:-z,nodelete)

# In a folder of its own, so that no search path meant for Sincline finds it.
set_target_properties(sincline-samplerate PROPERTIES
  OUTPUT_NAME samplerate
  SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/samplerate
  LINK_DEPENDS ${symbols})
