// Takes all of a reader's audio to a writer as a stream, in memory that does not grow.
#pragma once

#include "host/audio_file/audio_reader.hpp"
#include "host/audio_file/audio_writer.hpp"

#include <sincline/engine.hpp>
#include <sincline/resampler.hpp>

#include <functional>

namespace sincline::host {

/// Told now and then how many frames have been read.
using ProgressCallback = std::function<void(Frames)>;

void pump_resampler(AudioReader& reader, Resampler& resampler, AudioWriter& writer,
                    const ProgressCallback& progress);

/// Plays the audio through a new engine in blocks of exactly `block_frames`, offline. The latency
/// is trimmed, so the output lines up with the input and has the same length in time, and then a
/// tail of `tail_frames` unless the input is empty.
void pump_engine(AudioReader& reader, Engine& engine, Frames block_frames, Frames tail_frames,
                 AudioWriter& writer, const ProgressCallback& progress);

/// One line on how an engine has done. `rate` is that of its output.
[[nodiscard]] std::string summary_of(const Engine& engine, std::int64_t rate);

}  // namespace sincline::host
