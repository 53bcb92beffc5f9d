add_library(sincline STATIC
  c_api/amp.cpp
  c_api/array.cpp
  c_api/bank.cpp
  c_api/batch.cpp
  c_api/boundary.cpp
  c_api/bridge.cpp
  c_api/convert.cpp
  c_api/convolve.cpp
  c_api/devices.cpp
  c_api/engine.cpp
  c_api/generate.cpp
  c_api/opencl.cpp
  c_api/processor.cpp
  c_api/resampler.cpp
  chain/chain.cpp
  chain/idle.cpp
  chain/measure.cpp
  chain/pipeline.cpp
  chain/processor.cpp
  chain/ratio_ramp.cpp
  chain/timeline.cpp
  core/checks.cpp
  core/copy_samples.cpp
  core/fraction.cpp
  core/host_memory.cpp
  core/instruction_set.cpp
  core/interrupt.cpp
  core/os/cpu_limits.cpp
  core/os/library.cpp
  core/os/memory.cpp
  core/os/process.cpp
  core/os/read_file.cpp
  core/os/threads.cpp
  core/parallel.cpp
  core/ring.cpp
  cpu/driver/device.cpp
  cpu/driver/runtime.cpp
  cpu/kernels.cpp
  device/array.cpp
  device/deferred_close.cpp
  device/devices.cpp
  device/dlpack.cpp
  device/location.cpp
  device/pinned_pool.cpp
  device/storage.cpp
  fft/fft.cpp
  fft/fft_kernels.cpp
  generate/chunk.cpp
  generate/cpu_kernels.cpp
  generate/cpu_network.cpp
  generate/generator.cpp
  generate/kernels.cpp
  generate/mel.cpp
  generate/model.cpp
  generate/shipped.cpp
  generate/source.cpp
  generate/tensor_file.cpp
  processors/amp/amp_model.cpp
  processors/amp/amp_plan.cpp
  processors/amp/batch/batch_amp.cpp
  processors/amp/batch/clip_runner.cpp
  processors/amp/builder.cpp
  processors/amp/clip_job.cpp
  processors/amp/cpu_job.cpp
  processors/amp/cpu_kernels.cpp
  processors/amp/cpu_network.cpp
  processors/amp/field.cpp
  processors/amp/kernels.cpp
  processors/amp/model.cpp
  processors/amp/tiled_network.cpp
  processors/amp/wavenet.cpp
  processors/convolve/batch/batch_convolver.cpp
  processors/convolve/batch/cpu_wave.cpp
  processors/convolve/batch/job.cpp
  processors/convolve/batch/wave_runner.cpp
  processors/convolve/kernels.cpp
  processors/convolve/live_cpu.cpp
  processors/convolve/live_job.cpp
  processors/convolve/live_layout.cpp
  processors/convolve/live_plan.cpp
  processors/convolve/musical_gain.cpp
  processors/convolve/pre_ring.cpp
  processors/convolve/response.cpp
  processors/convolve/response_rate.cpp
  processors/convolve/wiring.cpp
  processors/resample/batch_resampler.cpp
  processors/resample/clips/block_layout.cpp
  processors/resample/clips/block_plan.cpp
  processors/resample/clips/block_runner.cpp
  processors/resample/clips/clip_kernels.cpp
  processors/resample/clips/cpu_clips.cpp
  processors/resample/clips/row_stage.cpp
  processors/resample/cpu_bank.cpp
  processors/resample/cpu_kernel.cpp
  processors/resample/kernels.cpp
  processors/resample/minimum_phase.cpp
  processors/resample/prototype.cpp
  processors/resample/resample_plan.cpp
  processors/resample/resampler.cpp
  processors/resample/tables.cpp
  rig/rig.cpp
  run/bank/rate_table.cpp
  run/bank/silent_memory.cpp
  run/bank/snapshot.cpp
  run/bank/staging.cpp
  run/bank/step_plan.cpp
  run/bank/stream_bank.cpp
  run/bank/stream_table.cpp
  run/bridge/clock_bridge.cpp
  run/bridge/clock_tracker.cpp
  run/bridge/fifo.cpp
  run/bridge/latency_loop.cpp
  run/clips/clip_io.cpp
  run/clips/conversion.cpp
  run/clips/host_pipe.cpp
  run/clips/layout.cpp
  run/clips/split.cpp
  run/live/engine.cpp
  run/live/fader.cpp
  run/live/late_policy.cpp
  run/live/offset.cpp
  run/live/pacer.cpp
  run/live/round_trip_log.cpp
  run/live/scheduler.cpp
  run/live/swaps.cpp
  run/live/worker.cpp
  run/live/worker_client.cpp)
add_library(sincline::sincline ALIAS sincline)

set(voice ${PROJECT_SOURCE_DIR}/models/voice.safetensors)
set_source_files_properties(generate/shipped.cpp PROPERTIES
  COMPILE_DEFINITIONS SINCLINE_VOICE="${voice}" OBJECT_DEPENDS ${voice})

target_compile_features(sincline PUBLIC cxx_std_20)
target_compile_definitions(sincline PRIVATE SINCLINE_VERSION="${PROJECT_VERSION}")
target_include_directories(sincline PUBLIC include PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(sincline SYSTEM PRIVATE
  ${DLPACK_INCLUDE_DIR} ${MPMC_QUEUE_INCLUDE_DIR} ${SPSC_QUEUE_INCLUDE_DIR})
target_link_libraries(sincline PRIVATE hwy::hwy nlohmann_json::nlohmann_json Threads::Threads
  ZLIB::ZLIB ${CMAKE_DL_LIBS})
