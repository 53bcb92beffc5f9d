// Takes all of a reader's audio to a writer as a stream, in memory that does not grow.
#pragma once

#include "host/audio_file/audio_reader.hpp"
#include "host/audio_file/audio_writer.hpp"

#include <sincline/batch.hpp>
#include <sincline/engine.hpp>
#include <sincline/resampler.hpp>

#include <functional>

namespace sincline::host {

[[nodiscard]] inline Frames end_of(Range range) noexcept {
    return range.first + range.frames;
}

inline constexpr const char* gpu_warning = "the GPU failed, and the CPU finished the work";

/// Told now and then how many frames have been read.
using ProgressCallback = std::function<void(Frames)>;

void convert(AudioReader& reader, Resampler& resampler, AudioWriter& writer,
             const ProgressCallback& progress);

/// Plays the audio through a new engine in blocks of exactly `block_frames`, offline. The latency
/// is trimmed, so the output lines up with the input and has the same length in time, and then a
/// tail of `tail_frames` unless the input is empty.
void play_through(AudioReader& reader, Engine& engine, Frames block_frames, AudioWriter& writer,
                  const ProgressCallback& progress, Frames tail_frames = 0);

/// One line on how an engine has done. `rate` is that of its output.
[[nodiscard]] std::string summary_of(const Engine& engine, std::int64_t rate);

/// Whether audio flows from a pipe to a pipe with no known end, and so must not be held back.
[[nodiscard]] bool is_live(const AudioReader& reader, const std::string& output);

/// Throws FileError if the output's extension names another type than --type did.
void require_agreeing_type(const std::string& output, const WriteOptions& write,
                           const std::string& extension);

}  // namespace sincline::host
