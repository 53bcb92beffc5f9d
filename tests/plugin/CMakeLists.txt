add_executable(sincline-plugin-tests processor_test.cpp)
# The other files have nothing for the thread sanitizer that this one lacks.
if(NOT SINCLINE_SANITIZE STREQUAL thread)
  target_sources(sincline-plugin-tests PRIVATE
    edits_test.cpp rig_test.cpp sound_test.cpp state_test.cpp tuner_test.cpp)
else()
  target_compile_definitions(sincline-plugin-tests PRIVATE SINCLINE_THREAD_SANITIZER)
endif()
target_compile_definitions(sincline-plugin-tests PRIVATE SINCLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(sincline-plugin-tests PRIVATE -O0 -fno-sanitize=undefined)
target_link_libraries(sincline-plugin-tests PRIVATE sincline-plugin X11 GTest::gmock GTest::gtest_main)
add_test(NAME plugin COMMAND sincline-plugin-tests)

if(SINCLINE_RTSAN)
  sincline_link_with_rtsan(sincline-plugin-realtime-tests sincline-plugin-tests
    $<TARGET_OBJECTS:sincline-plugin-tests>)
endif()
