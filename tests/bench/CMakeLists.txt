find_package(benchmark CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PEERS REQUIRED IMPORTED_TARGET soxr samplerate)
find_library(ZITA_CONVOLVER zita-convolver REQUIRED)
find_library(ZITA_RESAMPLER zita-resampler REQUIRED)

add_executable(sincline-bench-cpu cpu_stream_bench.cpp contenders.cpp ../support/reference.cpp)
target_link_libraries(sincline-bench-cpu PRIVATE PkgConfig::PEERS ${ZITA_RESAMPLER} hwy::hwy)

add_executable(sincline-bench-clips cpu_clips_bench.cpp ../support/reference.cpp)
target_link_libraries(sincline-bench-clips PRIVATE PkgConfig::PEERS hwy::hwy)

add_executable(sincline-bench-convolver convolver_bench.cpp)
target_link_libraries(sincline-bench-convolver PRIVATE ${ZITA_CONVOLVER})

add_executable(sincline-bench-amp amp_bench.cpp)
target_link_libraries(sincline-bench-amp PRIVATE hwy::hwy)

add_executable(sincline-bench-bank bank_bench.cpp)
add_executable(sincline-bench-chain chain_bench.cpp)
add_executable(sincline-bench-generator generator_bench.cpp ../support/wavenet.cpp)
add_executable(sincline-bench-live live_bench.cpp)
add_executable(sincline-bench-opencl opencl_bench.cpp)

set(names amp bank chain clips convolver cpu generator live opencl)
if(TARGET CUDA::cublas)
  add_executable(sincline-bench-sharing sharing_bench.cpp)
  target_link_libraries(sincline-bench-sharing PRIVATE CUDA::cublas CUDA::cudart_static)
  list(APPEND names sharing)
endif()

if(TARGET sincline-plugin-core)
  add_executable(sincline-bench-rig rig_bench.cpp)
  target_link_libraries(sincline-bench-rig PRIVATE sincline-plugin-core)
  list(APPEND names rig)
endif()

foreach(name ${names})
  set(target sincline-bench-${name})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE sincline::sincline benchmark::benchmark_main)
endforeach()

if(SINCLINE_SAMPLERATE)
  include(../compat/Libraries.cmake)
  add_executable(sincline-bench-samplerate samplerate_bench.cpp)
  target_link_libraries(sincline-bench-samplerate PRIVATE benchmark::benchmark_main)
  sincline_load_samplerates(sincline-bench-samplerate)
endif()
