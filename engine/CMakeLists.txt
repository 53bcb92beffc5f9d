add_library(sincline STATIC
  amp/amp_model.cpp
  amp/amp_plan.cpp
  amp/batch/batch_amp.cpp
  amp/batch/clip_runner.cpp
  amp/builder.cpp
  amp/clip_job.cpp
  amp/cpu_job.cpp
  amp/cpu_kernels.cpp
  amp/cpu_network.cpp
  amp/field.cpp
  amp/model.cpp
  amp/tiled_network.cpp
  amp/wavenet.cpp
  array/array.cpp
  array/dlpack.cpp
  array/location.cpp
  array/parking.cpp
  array/pinned_pool.cpp
  array/storage.cpp
  backend/cpu_bulk.cpp
  backend/cpu_device.cpp
  backend/devices.cpp
  bank/cpu_bank.cpp
  bank/rate_table.cpp
  bank/roster.cpp
  bank/silent_memory.cpp
  bank/snapshot.cpp
  bank/staging.cpp
  bank/step_plan.cpp
  bank/stream_bank.cpp
  batch/batch.cpp
  batch/conversion.cpp
  batch/cpu/block_layout.cpp
  batch/cpu/block_plan.cpp
  batch/cpu/block_runner.cpp
  batch/cpu/clip_io.cpp
  batch/cpu/clip_kernels.cpp
  batch/cpu/cpu_clips.cpp
  batch/cpu/row_stage.cpp
  batch/fraction.cpp
  batch/host_pipe.cpp
  batch/layout.cpp
  batch/split.cpp
  bridge/clock_bridge.cpp
  bridge/clock_tracker.cpp
  bridge/fifo.cpp
  bridge/latency_loop.cpp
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
  chain/course.cpp
  chain/idle.cpp
  chain/measure.cpp
  chain/pipeline.cpp
  chain/processor.cpp
  chain/timeline.cpp
  convolve/batch/batch_convolver.cpp
  convolve/batch/cpu_wave.cpp
  convolve/batch/job.cpp
  convolve/batch/wave_runner.cpp
  convolve/live_cpu.cpp
  convolve/live_job.cpp
  convolve/live_layout.cpp
  convolve/live_plan.cpp
  convolve/musical_gain.cpp
  convolve/pre_ring.cpp
  convolve/response.cpp
  convolve/response_rate.cpp
  convolve/wiring.cpp
  core/checks.cpp
  core/copy_samples.cpp
  core/cpu_limits.cpp
  core/host_memory.cpp
  core/interrupt.cpp
  core/parallel.cpp
  core/read_file.cpp
  core/ring.cpp
  core/shared_cache.cpp
  fft/fft.cpp
  fft/fft_kernels.cpp
  generate/chunk.cpp
  generate/cpu_kernels.cpp
  generate/cpu_network.cpp
  generate/generator.cpp
  generate/mel.cpp
  generate/model.cpp
  generate/shipped.cpp
  generate/source.cpp
  generate/tensor_file.cpp
  realtime/cover.cpp
  realtime/engine.cpp
  realtime/fader.cpp
  realtime/link.cpp
  realtime/offset.cpp
  realtime/pacer.cpp
  realtime/round_trip_log.cpp
  realtime/scheduler.cpp
  realtime/swaps.cpp
  realtime/worker.cpp
  resample/cpu_kernel.cpp
  resample/minimum_phase.cpp
  resample/prototype.cpp
  resample/resample_plan.cpp
  resample/resampler.cpp
  resample/tables.cpp
  rig/rig.cpp)
add_library(sincline::sincline ALIAS sincline)

set(voice ${PROJECT_SOURCE_DIR}/models/voice.safetensors)
set_source_files_properties(generate/shipped.cpp PROPERTIES
  COMPILE_DEFINITIONS SINCLINE_VOICE="${voice}" OBJECT_DEPENDS ${voice})

target_compile_features(sincline PUBLIC cxx_std_20)
target_compile_definitions(sincline PRIVATE SINCLINE_VERSION="${PROJECT_VERSION}")
target_include_directories(sincline PUBLIC include PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(sincline SYSTEM PRIVATE
  ${DLPACK_INCLUDE_DIR} ${MPMC_QUEUE_INCLUDE_DIR} ${SPSC_QUEUE_INCLUDE_DIR})
target_link_libraries(sincline PRIVATE
  hwy::hwy nlohmann_json::nlohmann_json Threads::Threads ZLIB::ZLIB)
