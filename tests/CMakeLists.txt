find_package(GTest CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)

add_executable(sincline-tests
  engine/bank_test.cpp
  engine/batch_convolver_test.cpp
  engine/batch_kernel_test.cpp
  engine/batch_test.cpp
  engine/bridge_test.cpp
  engine/c_api_test.cpp
  engine/codec_test.cpp
  engine/convolver_test.cpp
  engine/cpu_clips_test.cpp
  engine/daw_test.cpp
  engine/engine_test.cpp
  engine/fft_test.cpp
  engine/fraction_test.cpp
  engine/good_guest_test.cpp
  engine/resample_kernel_test.cpp
  engine/resampler_test.cpp
  engine/rescue_test.cpp
  engine/snapshot_test.cpp
  engine/variable_test.cpp
  engine/views_test.cpp
  support/backends.cpp
  support/bulk.cpp
  support/deferred_bulk.cpp
  support/reference.cpp)
# The example host's core needs no files, so it is tested even where the programs are not built.
target_sources(sincline-tests PRIVATE
  ../host/daw/mixer.cpp ../host/daw/performance.cpp ../host/daw/tape.cpp ../host/daw/deck.cpp)
target_include_directories(sincline-tests PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(sincline-tests PRIVATE SINCLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(sincline-tests PRIVATE
  sincline::sincline hwy::hwy GTest::gmock GTest::gtest_main)
if(SINCLINE_HAS_CUDA)
  target_sources(sincline-tests PRIVATE engine/cuda_bulk_test.cpp engine/cuda_test.cpp)
  target_link_libraries(sincline-tests PRIVATE CUDA::cudart_static)
endif()
if(SINCLINE_SANITIZE MATCHES thread)
  target_compile_definitions(sincline-tests PRIVATE SINCLINE_THREAD_SANITIZER)
endif()

# One process, because the tests share their slow references.
add_test(NAME engine COMMAND sincline-tests)

# tests/cli puts this folder on the library path.
if(TARGET sincline-live)
  add_library(fake-portaudio SHARED cli/fake_portaudio.cpp)
  target_include_directories(fake-portaudio SYSTEM PRIVATE
    $<TARGET_PROPERTY:sincline-live,INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>)
  set_target_properties(fake-portaudio PROPERTIES
    OUTPUT_NAME portaudio SUFFIX .so.2 CXX_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/fake)
endif()

if(SINCLINE_SAMPLERATE)
  include(compat/Libraries.cmake)
  target_sources(sincline-tests PRIVATE compat/samplerate_test.cpp)
  sincline_load_samplerates(sincline-tests)
  if(SINCLINE_SANITIZE MATCHES undefined AND CMAKE_CXX_COMPILER_ID MATCHES Clang)
    # The drop-in has the header's layouts under names of its own.
    set_property(SOURCE compat/samplerate_test.cpp PROPERTY COMPILE_OPTIONS -fno-sanitize=function)
  endif()
endif()
