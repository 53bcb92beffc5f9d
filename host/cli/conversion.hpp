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

void convert(AudioReader& reader, Resampler& resampler, AudioWriter& writer,
             const ProgressCallback& progress);

/// Plays the audio through a new engine in blocks of exactly `block_frames`, offline. The latency
/// is trimmed, so the output lines up with the input and has the same length in time.
void play_through(AudioReader& reader, Engine& engine, Frames block_frames, AudioWriter& writer,
                  const ProgressCallback& progress);

}  // namespace sincline::host
