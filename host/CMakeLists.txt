find_package(CLI11 2.1 CONFIG REQUIRED)
# Debian ships no CMake package for libsndfile. 1.1 brought MP3.
find_package(PkgConfig REQUIRED)
pkg_check_modules(SNDFILE REQUIRED IMPORTED_TARGET sndfile>=1.1)
pkg_check_modules(FFMPEG REQUIRED libavformat>=59.27 libavcodec libavutil)
pkg_check_modules(TAGLIB REQUIRED IMPORTED_TARGET taglib>=1.13)
pkg_check_modules(PORTAUDIO REQUIRED portaudio-2.0)

# With a sanitizer's checks in it, this code takes longer to optimise than to test.
if(SINCLINE_SANITIZE)
  add_compile_options(-O0)
endif()

set(os_files draft.cpp files.cpp paths.cpp process.cpp terminal.cpp)
if(WIN32)
  set(os os/windows)
  list(APPEND os_files handles.cpp)
  link_libraries(ntdll)
  enable_language(RC)
  set(manifest ${os}/program.rc)
else()
  set(os os/posix)
endif()

# Pipes, messages, and the readers of WAV and of libsndfile's types. The plugin has these too.
add_library(sincline-host STATIC
  audio_file/audio_end.cpp
  audio_file/audio_info.cpp
  audio_file/audio_reader.cpp
  audio_file/channel_layout.cpp
  audio_file/chunks.cpp
  audio_file/model_file.cpp
  audio_file/ogg_pages.cpp
  audio_file/pcm.cpp
  audio_file/sndfile_info.cpp
  audio_file/sndfile_reader.cpp
  audio_file/sndfile_support.cpp
  audio_file/wav_header.cpp
  audio_file/wav_markers.cpp
  audio_file/wav_reader.cpp
  io/console.cpp
  io/descriptor.cpp
  io/input_file.cpp
  io/output_file.cpp
  io/quiet_stderr.cpp
  io/replacing.cpp)
list(TRANSFORM os_files PREPEND ${os}/)
target_sources(sincline-host PRIVATE ${os_files})
target_include_directories(sincline-host PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(sincline-host PUBLIC sincline::sincline PRIVATE PkgConfig::SNDFILE
  ${CMAKE_DL_LIBS})

# Every other type, tags, and writing: for the programs alone. FFmpeg is loaded on demand, so only
# its headers are needed here.
add_library(sincline-files STATIC
  audio_file/aiff_markers.cpp
  audio_file/audio_writer.cpp
  audio_file/bitrate.cpp
  audio_file/chain_steps.cpp
  audio_file/falling_gain.cpp
  audio_file/ffmpeg/avi_holes.cpp
  audio_file/ffmpeg/batch_decoder.cpp
  audio_file/ffmpeg/container.cpp
  audio_file/ffmpeg/decoder.cpp
  audio_file/ffmpeg/ffmpeg_reader.cpp
  audio_file/ffmpeg/gap_finder.cpp
  audio_file/ffmpeg/library.cpp
  audio_file/ffmpeg/m4a_encoder.cpp
  audio_file/ffmpeg/mpeg_streams.cpp
  audio_file/file_extent.cpp
  audio_file/file_type.cpp
  audio_file/flac_frames.cpp
  audio_file/growing_wav.cpp
  audio_file/headroom.cpp
  audio_file/input_type.cpp
  audio_file/joined_files.cpp
  audio_file/joined_reader.cpp
  audio_file/loaded_chain.cpp
  audio_file/metadata.cpp
  audio_file/mpeg_frames.cpp
  audio_file/open_audio.cpp
  audio_file/output_level.cpp
  audio_file/quantiser.cpp
  audio_file/response_file.cpp
  audio_file/sndfile_encoder.cpp
  audio_file/tag_stream.cpp
  audio_file/tags.cpp
  audio_file/unit_sizes.cpp
  audio_file/wav_encoder.cpp)
target_include_directories(sincline-files SYSTEM PRIVATE ${FFMPEG_INCLUDE_DIRS})
target_link_libraries(sincline-files PUBLIC sincline-host
  PRIVATE PkgConfig::SNDFILE PkgConfig::TAGLIB)
if(MINGW)  # `./dev windows` builds TagLib as a static library.
  target_compile_definitions(sincline-files PRIVATE TAGLIB_STATIC)
  target_link_libraries(sincline-files PRIVATE ZLIB::ZLIB)
endif()
# Otherwise GCC does not vectorise the saturation.
set_source_files_properties(audio_file/quantiser.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU,Clang>:-fno-trapping-math>)

# Sound devices. PortAudio is loaded on demand, so only its header is needed here.
add_library(sincline-live STATIC
  live/audio_device.cpp
  live/audio_system.cpp
  live/deadline.cpp
  live/device_stream.cpp
  live/duplex_stream.cpp
  live/limiter.cpp
  live/live_chain.cpp
  live/live_run.cpp
  live/recorder.cpp
  ${os}/sound.cpp)
target_include_directories(sincline-live SYSTEM PUBLIC ${PORTAUDIO_INCLUDE_DIRS})
target_link_libraries(sincline-live PUBLIC sincline-files)

add_library(sincline-options STATIC options/arguments.cpp options/option_values.cpp options/rate.cpp)
target_link_libraries(sincline-options PUBLIC sincline-host CLI11::CLI11)

add_executable(sincline-cli ${manifest}
  cli/chain_converter.cpp
  cli/clean_reader.cpp
  cli/devices_command.cpp
  cli/file_command.cpp
  cli/file_converter.cpp
  cli/folder/copy_check.cpp
  cli/folder/digest.cpp
  cli/folder/file_names.cpp
  cli/folder/folder_run.cpp
  cli/folder/folder_scan.cpp
  cli/folder/journal.cpp
  cli/folder/manifest.cpp
  cli/folder/mirror.cpp
  cli/folder/roots.cpp
  cli/folder/tally.cpp
  cli/generate/features.cpp
  cli/generate/generate_command.cpp
  cli/generate/npy.cpp
  cli/live_command.cpp
  cli/live_report.cpp
  cli/main.cpp
  cli/progress_line.cpp
  cli/pump/file_pump.cpp
  cli/pump/piece_plan.cpp
  cli/pump/piece_pump.cpp
  cli/pump/piece_reader.cpp
  cli/pump/piece_runner.cpp
  cli/pump/streaming.cpp
  cli/rate_converter.cpp
  cli/save_chain.cpp
  cli/stream_spec.cpp)
set_target_properties(sincline-cli PROPERTIES OUTPUT_NAME sincline)
target_link_libraries(sincline-cli PRIVATE sincline-live sincline-options hwy::hwy
  nlohmann_json::nlohmann_json)
get_target_property(highway_kind hwy::hwy TYPE)
if(highway_kind STREQUAL SHARED_LIBRARY AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_sources(sincline-cli PRIVATE cli/highway_timer.cpp)
endif()

add_executable(sincline-demo ${manifest} demo/clip.cpp demo/main.cpp demo/paced_run.cpp)
target_link_libraries(sincline-demo PRIVATE sincline-options)

add_executable(sincline-daw ${manifest}
  daw/effects.cpp
  daw/loop_reader.cpp
  daw/main.cpp
  daw/mixer.cpp
  daw/options.cpp
  daw/playback.cpp
  daw/report.cpp
  daw/track_group.cpp
  demo/clip.cpp)
target_link_libraries(sincline-daw PRIVATE sincline-files sincline-options)
