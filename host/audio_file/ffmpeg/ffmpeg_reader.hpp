// Reads, through FFmpeg's decoders, the types that are compressed or lie in a container.
#pragma once

#include "host/audio_file/audio_reader.hpp"
#include "host/io/file_error.hpp"

#include <future>

namespace sincline::host {

/// For a silent video, which is not a fault in a folder.
struct NoAudioTrack : FileError {
    using FileError::FileError;
};

/// Loads the libraries on another thread, which the result waits for when it ends.
[[nodiscard]] std::future<void> preload_ffmpeg();

/// `demuxer` is libavformat's name for the type. Warnings count time from `start_seconds`.
/// Throws FileError.
[[nodiscard]] std::unique_ptr<AudioReader> open_ffmpeg_reader(InputFile file, const char* demuxer,
                                                              int threads, double start_seconds);

}  // namespace sincline::host
