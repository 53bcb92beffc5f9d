find_package(GTest CONFIG REQUIRED)

# The thread and real-time sanitizers take only the tests that give them something to look at.
set(live amp_engine bridge c_api convolver cpu_stream custom daw engine parameter resampler rescue
  sharing source stream_ends variable)
set(threaded bank bank_chain batch batch_amp batch_chain batch_convolver chain_job good_guest
  memory outward_bank processor_suite random_chain short_clips threads)
set(plain amp amp_loader batch_kernel branches chain_spec channels codec cpu_clips device_resampler
  dynamics fft filter fraction generator loudness mel minimum_phase mix resample_kernel rig sample_types
  snapshot views)
if(SINCLINE_SANITIZE STREQUAL thread)
  set(suites ${live} ${threaded})
else()
  set(suites ${live} ${threaded} ${plain})
endif()
list(TRANSFORM suites REPLACE "(.+)" "engine/\\1_test.cpp")

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(warp support/emulated_warp.cpp)
else()
  set(warp support/no_emulated_warp.cpp)
endif()

add_executable(sincline-tests ${suites}
  support/backends.cpp
  support/runtime.cpp
  support/deferred_runtime.cpp
  ${warp}
  support/random_chain.cpp
  support/reference.cpp
  support/system.cpp
  support/wavenet.cpp)
# The example host's core needs no files, so it is tested even where the programs are not built.
target_sources(sincline-tests PRIVATE
  ../host/daw/effects.cpp ../host/daw/mixer.cpp ../host/daw/playback.cpp ../host/daw/loop_reader.cpp
  ../host/daw/track_group.cpp)
target_include_directories(sincline-tests PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(sincline-tests PRIVATE SINCLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(sincline-tests PRIVATE
  sincline::sincline hwy::hwy GTest::gmock GTest::gtest_main)
# As their authors would build them: by nvcc, where that is there.
set(customs support/custom_processors.cu ../host/examples/ducker/ducker.cu)
add_library(sincline-test-processors STATIC ${customs})
target_include_directories(sincline-test-processors PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(sincline-test-processors PRIVATE sincline::sincline)
target_link_libraries(sincline-tests PRIVATE sincline-test-processors)
add_executable(sincline-ducker EXCLUDE_FROM_ALL ../host/examples/ducker/main.cpp)
target_link_libraries(sincline-ducker PRIVATE sincline-test-processors sincline::sincline)
if(NOT SINCLINE_HAS_CUDA)
  set_source_files_properties(${customs} PROPERTIES LANGUAGE CXX)
else()
  target_compile_options(sincline-test-processors PRIVATE ${SINCLINE_CUDA_TARGETS})
  target_sources(sincline-test-processors PRIVATE support/gpu_hog.cu)
  target_sources(sincline-tests PRIVATE
    engine/cuda_runtime_test.cpp engine/cuda_sharing_test.cpp engine/cuda_test.cpp)
  target_link_libraries(sincline-tests PRIVATE CUDA::cudart_static)
endif()
if(TARGET sincline-opencl AND NOT SINCLINE_SANITIZE STREQUAL thread)
  target_sources(sincline-tests PRIVATE engine/opencl_test.cpp)
  target_include_directories(sincline-tests SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
  target_compile_definitions(sincline-tests PRIVATE SINCLINE_TEST_OPENCL)
endif()
if(NOT SINCLINE_SANITIZE)
  include(docs/Samples.cmake)
  sincline_extract_samples(${CMAKE_CURRENT_BINARY_DIR})
  target_sources(sincline-tests PRIVATE docs/samples_test.cpp)
  target_include_directories(sincline-tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endif()
# Optimising the tests' own code, or checking it for undefined behaviour, takes longer than it runs.
sincline_gnu_options(sincline-tests -O1)
set_source_files_properties(support/random_chain.cpp support/reference.cpp support/wavenet.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<NOT:$<BOOL:${MSVC}>>:-O2;-fno-sanitize=all>" SKIP_PRECOMPILE_HEADERS ON)
target_precompile_headers(sincline-tests PRIVATE <gmock/gmock.h> <chrono> <random> <thread>)
if(SINCLINE_SANITIZE)
  set_source_files_properties(support/emulated_warp.cpp PROPERTIES
    COMPILE_DEFINITIONS SINCLINE_SANITIZED COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
  target_compile_options(sincline-tests PRIVATE -O0 -fno-sanitize=undefined)
  # The linker keeps the first copy of an inline function, and the library's is the checked one.
  target_link_options(sincline-tests PRIVATE
    LINKER:--whole-archive,$<TARGET_FILE:sincline>,--no-whole-archive)
endif()
if(SINCLINE_SANITIZE MATCHES thread)
  target_compile_definitions(sincline-tests PRIVATE SINCLINE_THREAD_SANITIZER)
endif()

# One process, because the tests share their slow references.
add_test(NAME engine COMMAND sincline-tests)

# Only clang can link these, so they are built only when asked for.
foreach(parser amp generator)
  add_executable(sincline-fuzz-${parser} EXCLUDE_FROM_ALL fuzz/${parser}_fuzz.cpp)
  target_include_directories(sincline-fuzz-${parser} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(sincline-fuzz-${parser} PRIVATE sincline::sincline -fsanitize=fuzzer)
endforeach()
target_sources(sincline-fuzz-generator PRIVATE ../host/cli/generate/npy.cpp)

# tests/cli puts this folder on the library path.
if(TARGET sincline-live AND NOT WIN32)
  add_library(fake-portaudio SHARED cli/fake_portaudio.cpp)
  target_include_directories(fake-portaudio SYSTEM PRIVATE
    $<TARGET_PROPERTY:sincline-live,INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>)
  set_target_properties(fake-portaudio PROPERTIES
    OUTPUT_NAME portaudio SUFFIX .so.2 CXX_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/fake)
endif()

if(SINCLINE_SAMPLERATE AND NOT SINCLINE_SANITIZE STREQUAL thread)
  include(compat/Libraries.cmake)
  target_sources(sincline-tests PRIVATE compat/samplerate_test.cpp)
  sincline_load_samplerates(sincline-tests)
endif()

# All that the Python tests run, but the plugin and the package.
add_custom_target(sincline-test-programs)
add_dependencies(sincline-test-programs sincline-tests sincline-shared)
if(TARGET fake-portaudio)
  add_dependencies(sincline-test-programs sincline-cli sincline-daw sincline-demo fake-portaudio)
endif()

# The real-time sanitizer only intercepts calls, so it needs no build of its own. This links the same
# objects with its runtime, whose path is SINCLINE_RTSAN.
function(sincline_link_with_rtsan name original objects)
  add_executable(${name} EXCLUDE_FROM_ALL
    ${PROJECT_SOURCE_DIR}/tests/engine/realtime_sanitizer_test.cpp "${objects}")
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  get_target_property(libraries ${original} LINK_LIBRARIES)
  target_link_libraries(${name} PRIVATE
    -Wl,--whole-archive ${SINCLINE_RTSAN} -Wl,--no-whole-archive ${libraries})
  target_link_options(${name} PRIVATE LINKER:--export-dynamic)
  add_dependencies(${name} ${original})
endfunction()

if(SINCLINE_RTSAN)
  string(JOIN | others ${threaded} ${plain} cuda cuda_runtime cuda_sharing opencl samples)
  sincline_link_with_rtsan(sincline-realtime-tests sincline-tests
    "$<FILTER:$<TARGET_OBJECTS:sincline-tests>,EXCLUDE,/(${others})_test\\.cpp>")
endif()

if(SINCLINE_PLUGIN AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_subdirectory(plugin)
endif()
