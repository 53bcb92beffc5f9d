add_subdirectory(opencl)

if(NOT SINCLINE_HAS_CUDA)
  target_sources(sincline PRIVATE cuda/absent.cpp)
  return()
endif()

add_library(sincline-cuda OBJECT
  cuda/amp/clips.cpp
  cuda/amp/launch.cu
  cuda/amp/live.cpp
  cuda/bank_chain/chain.cu
  cuda/branches/join.cu
  cuda/convolve/batch/direct.cu
  cuda/convolve/batch/short_clips.cu
  cuda/convolve/batch/wave_kernels.cu
  cuda/convolve/kernels.cpp
  cuda/convolve/live.cu
  cuda/custom/clips.cpp
  cuda/custom/live.cu
  cuda/driver/contention_probe.cu
  cuda/driver/context.cpp
  cuda/driver/device.cpp
  cuda/driver/memory_pool.cpp
  cuda/driver/partitioner.cpp
  cuda/driver/queue.cpp
  cuda/driver/queue_kernel.cu
  cuda/driver/runtime.cpp
  cuda/dynamics/kernels.cpp
  cuda/dynamics/launch.cu
  cuda/filter/clips.cu
  cuda/filter/live.cu
  cuda/gain/gain.cu
  cuda/generate/kernel.cu
  cuda/generate/network.cpp
  cuda/generate/upsampler.cu
  cuda/generate/weights.cpp
  cuda/kernels.cpp
  cuda/loudness/energy.cu
  cuda/mel/kernels.cpp
  cuda/mel/launch.cu
  cuda/mix/mix.cu
  cuda/oversample/phases.cu
  cuda/resample/bank_kernels.cu
  cuda/resample/batch.cpp
  cuda/resample/clips/bridge.cu
  cuda/resample/clips/clip_launcher.cpp
  cuda/resample/clips/convert.cu
  cuda/resample/clips/method.cpp
  cuda/resample/clips/periodic.cu
  cuda/resample/clips/row_packing.cpp
  cuda/resample/clips/short_rows.cu
  cuda/resample/clips/table_cache.cpp
  cuda/resample/clips/tiling.cpp
  cuda/resample/device_stream.cu
  cuda/resample/live.cpp
  cuda/resample/step_kernels.cu)
target_include_directories(sincline-cuda PRIVATE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/engine/include)
# As on the CPU: denormals are flushed, and only explicit multiply-adds are fused.
target_compile_options(sincline-cuda PRIVATE
  $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr --ftz=true --fmad=false -lineinfo>
  "$<$<COMPILE_LANGUAGE:CUDA>:${SINCLINE_CUDA_TARGETS};--threads=4;-Xfatbin=-compress-all>")
target_link_libraries(sincline-cuda PRIVATE CUDA::cudart_static)

target_sources(sincline PRIVATE $<TARGET_OBJECTS:sincline-cuda>)
target_link_libraries(sincline PRIVATE CUDA::cudart_static)
