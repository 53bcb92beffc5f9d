add_library(sincline STATIC
  c_api/amp.cpp
  c_api/array.cpp
  c_api/bank.cpp
  c_api/batch.cpp
  c_api/batch_chain.cpp
  c_api/boundary.cpp
  c_api/bridge.cpp
  c_api/chain.cpp
  c_api/convert.cpp
  c_api/convolve.cpp
  c_api/custom.cpp
  c_api/devices.cpp
  c_api/effects.cpp
  c_api/engine.cpp
  c_api/generate.cpp
  c_api/mel.cpp
  c_api/opencl.cpp
  c_api/partition.cpp
  c_api/processor.cpp
  c_api/resampler.cpp
  chain/chain.cpp
  chain/checkpoints.cpp
  chain/graph.cpp
  chain/host_rings.cpp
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
  core/os/aligned_memory.cpp
  core/os/cpu_limits.cpp
  core/os/read_file.cpp
  core/parallel.cpp
  core/ring.cpp
  core/thread_pool.cpp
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
  fft/spectrum_kernels.cpp
  generate/chunk.cpp
  generate/cpu_kernels.cpp
  generate/cpu_network.cpp
  generate/generator.cpp
  generate/kernels.cpp
  generate/model.cpp
  generate/shipped.cpp
  generate/source.cpp
  generate/tensor_file.cpp
  processors/amp/amp_model.cpp
  processors/amp/amp_plan.cpp
  processors/amp/batch_amp.cpp
  processors/amp/builder.cpp
  processors/amp/clip_job.cpp
  processors/amp/clip_stage.cpp
  processors/amp/cpu_job.cpp
  processors/amp/cpu_kernels.cpp
  processors/amp/cpu_network.cpp
  processors/amp/field.cpp
  processors/amp/kernels.cpp
  processors/amp/loudness.cpp
  processors/amp/lstm_kernel.cpp
  processors/amp/model.cpp
  processors/amp/recurrent.cpp
  processors/amp/tiled_network.cpp
  processors/amp/wavenet.cpp
  processors/bank_chain/bank_chain.cpp
  processors/bank_chain/cpu_kernel.cpp
  processors/branches/branches.cpp
  processors/branches/cpu_kernel.cpp
  processors/convolve/batch_convolver.cpp
  processors/convolve/clip_stage.cpp
  processors/convolve/cpu_direct.cpp
  processors/convolve/cpu_wave.cpp
  processors/convolve/direct_kernel.cpp
  processors/convolve/kernels.cpp
  processors/convolve/live_cpu.cpp
  processors/convolve/live_job.cpp
  processors/convolve/live_layout.cpp
  processors/convolve/live_plan.cpp
  processors/convolve/musical_gain.cpp
  processors/convolve/pre_ring.cpp
  processors/convolve/response.cpp
  processors/convolve/response_rate.cpp
  processors/convolve/wave_runner.cpp
  processors/convolve/wiring.cpp
  processors/custom/clips.cpp
  processors/custom/custom_plan.cpp
  processors/custom/live.cpp
  processors/dynamics/cpu_kernel.cpp
  processors/dynamics/dynamics.cpp
  processors/filter/cpu_kernel.cpp
  processors/filter/filter_plan.cpp
  processors/filter/scan.cpp
  processors/gain/cpu_kernel.cpp
  processors/gain/gain.cpp
  processors/loudness/cpu_kernel.cpp
  processors/loudness/energy.cpp
  processors/loudness/gated_mean.cpp
  processors/loudness/loudness.cpp
  processors/mel/clip_stage.cpp
  processors/mel/cpu_kernel.cpp
  processors/mel/design.cpp
  processors/mel/recipe.cpp
  processors/mix/cpu_kernel.cpp
  processors/mix/mix.cpp
  processors/oversample/oversample.cpp
  processors/oversample/phases.cpp
  processors/resample/batch_resampler.cpp
  processors/resample/block_layout.cpp
  processors/resample/block_plan.cpp
  processors/resample/block_runner.cpp
  processors/resample/clip_kernels.cpp
  processors/resample/clip_matrix.cpp
  processors/resample/clip_planner.cpp
  processors/resample/clip_stage.cpp
  processors/resample/cpu_bank.cpp
  processors/resample/cpu_clips.cpp
  processors/resample/cpu_kernel.cpp
  processors/resample/cpu_stream.cpp
  processors/resample/device_resampler.cpp
  processors/resample/kernels.cpp
  processors/resample/minimum_phase.cpp
  processors/resample/prototype.cpp
  processors/resample/resample_plan.cpp
  processors/resample/resampler.cpp
  processors/resample/row_buffer.cpp
  processors/resample/stream_layout.cpp
  processors/resample/tables.cpp
  processors/resample/tile_kernels.cpp
  processors/resample/tile_table.cpp
  processors/stateful/stateful_plan.cpp
  rig/rig.cpp
  run/bank/advance.cpp
  run/bank/intake.cpp
  run/bank/parallel_intake.cpp
  run/bank/rate_table.cpp
  run/bank/save.cpp
  run/bank/silent_memory.cpp
  run/bank/snapshot.cpp
  run/bank/staging.cpp
  run/bank/step.cpp
  run/bank/step_plan.cpp
  run/bank/stream_bank.cpp
  run/bank/stream_table.cpp
  run/bridge/clock_bridge.cpp
  run/bridge/clock_tracker.cpp
  run/bridge/fifo.cpp
  run/bridge/latency_loop.cpp
  run/clips/batch_chain.cpp
  run/clips/clip_io.cpp
  run/clips/clip_ranges.cpp
  run/clips/clip_runner.cpp
  run/clips/clip_stage.cpp
  run/clips/clip_state.cpp
  run/clips/conversion.cpp
  run/clips/host_packing.cpp
  run/clips/host_pipe.cpp
  run/clips/layout.cpp
  run/clips/part_steps.cpp
  run/clips/sample_kernels.cpp
  run/clips/sample_types.cpp
  run/clips/step_list.cpp
  run/clips/waves.cpp
  run/live/automation.cpp
  run/live/engine.cpp
  run/live/engine_loads.cpp
  run/live/fader.cpp
  run/live/late_policy.cpp
  run/live/offset.cpp
  run/live/pacer.cpp
  run/live/partition.cpp
  run/live/planar_blocks.cpp
  run/live/round_trip_log.cpp
  run/live/scheduler.cpp
  run/live/swaps.cpp
  run/live/worker.cpp
  run/live/worker_client.cpp
  spec/base64.cpp
  spec/chain_builder.cpp
  spec/chain_job.cpp
  spec/chain_spec.cpp
  spec/load.cpp
  spec/save.cpp
  spec/step_types.cpp
  spec/words.cpp)
add_library(sincline::sincline ALIAS sincline)

include(../cmake/Embed.cmake)
set(voice ${PROJECT_SOURCE_DIR}/models/voice.safetensors)
set(words ${CMAKE_CURRENT_BINARY_DIR}/voice.inc)
file(SIZE ${voice} voice_bytes)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${voice})
# Now, and not in the build, so that the linters find it.
if(${voice} IS_NEWER_THAN ${words})
  sincline_embed(${voice} ${words})
endif()
set_source_files_properties(generate/shipped.cpp PROPERTIES COMPILE_DEFINITIONS
  "SINCLINE_VOICE=\"${words}\";SINCLINE_VOICE_BYTES=${voice_bytes}")

set(own_files library.cpp memory.cpp process.cpp semaphore.cpp threads.cpp)
if(WIN32)
  list(APPEND own_files kept_blocks.cpp)
  list(TRANSFORM own_files PREPEND core/os/windows/)
  target_link_libraries(sincline PRIVATE synchronization)
else()
  list(TRANSFORM own_files PREPEND core/os/posix/)
  if(APPLE)
    list(APPEND own_files core/os/macos/system.cpp)
  else()
    list(APPEND own_files core/os/linux/signal_handlers.cpp core/os/linux/system.cpp)
  endif()
endif()
target_sources(sincline PRIVATE ${own_files})

target_compile_features(sincline PUBLIC cxx_std_20)
target_compile_definitions(sincline PRIVATE SINCLINE_VERSION="${PROJECT_VERSION}")
target_include_directories(sincline PUBLIC include PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(sincline SYSTEM PRIVATE
  ${DLPACK_INCLUDE_DIR} ${MPMC_QUEUE_INCLUDE_DIR} ${SPSC_QUEUE_INCLUDE_DIR})
target_link_libraries(sincline PRIVATE hwy::hwy nlohmann_json::nlohmann_json Threads::Threads
  ZLIB::ZLIB ${CMAKE_DL_LIBS})
