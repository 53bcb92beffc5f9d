set(SINCLINE_PLUGIN_BORROW "" CACHE PATH
  "A finished build to take JUCE and the file readers from. Only the tests are then built.")

find_package(PkgConfig REQUIRED)
pkg_check_modules(SNDFILE REQUIRED IMPORTED_TARGET sndfile)

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
include(Juce.cmake)

# All that needs no JUCE.
add_library(sincline-plugin-core STATIC
  core/controlled_chain.cpp
  core/controlled_engine.cpp
  core/edits.cpp
  core/folders.cpp
  core/fork_hooks.cpp
  core/fourier.cpp
  core/instance.cpp
  core/loaded_files.cpp
  core/output_stage.cpp
  core/parameters.cpp
  core/player.cpp
  core/renderer.cpp
  core/scope.cpp
  core/signal_chain.cpp
  core/state.cpp
  core/status.cpp
  core/tuner.cpp)
target_include_directories(sincline-plugin-core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(sincline-plugin-core PRIVATE ZLIB::ZLIB)
if(TARGET sincline-host)
  target_link_libraries(sincline-plugin-core PUBLIC sincline-host)
elseif(SINCLINE_PLUGIN_BORROW)
  target_link_libraries(sincline-plugin-core PUBLIC
    ${SINCLINE_PLUGIN_BORROW}/lib/libsincline-host.a sincline::sincline)
else()
  message(FATAL_ERROR "SINCLINE_PLUGIN=ON needs SINCLINE_HOST=ON, for its file readers")
endif()

# It is linked as an object, so that it comes before libsndfile itself.
add_library(sincline-lazy-sndfile OBJECT core/lazy_sndfile.cpp)
target_include_directories(sincline-lazy-sndfile PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(sincline-lazy-sndfile PRIVATE sincline::sincline PkgConfig::SNDFILE)

# It is apart because it needs X11's headers, whose macros would break the other files.
add_library(sincline-plugin-messages STATIC juce/message_thread.cpp)
target_compile_definitions(sincline-plugin-messages PRIVATE JUCE_GUI_BASICS_INCLUDE_XHEADERS=1)
target_link_libraries(sincline-plugin-messages PRIVATE sincline-plugin-core sincline::juce)

add_library(sincline-plugin STATIC juce/editor.cpp juce/processor.cpp)
target_link_libraries(sincline-plugin
  PUBLIC sincline-plugin-core sincline::juce ${CMAKE_DL_LIBS}
  PRIVATE sincline-plugin-messages
  INTERFACE $<TARGET_OBJECTS:sincline-lazy-sndfile>)
add_dependencies(sincline-plugin sincline-lazy-sndfile)
if(SINCLINE_QUICK)
  target_compile_options(sincline-plugin PRIVATE -O0)
  target_compile_options(sincline-plugin-messages PRIVATE -O0)
endif()

if(NOT SINCLINE_PLUGIN_BORROW)
  include(Formats.cmake)
endif()
