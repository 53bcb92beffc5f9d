// Streams the samples of a plain WAV file, of known length or not.
#pragma once

#include "host/audio_file/audio_reader.hpp"
#include "host/audio_file/wav_header.hpp"

#include <functional>

namespace sincline::host {

/// Gets all of a pipe that follows the audio that its header gives. Returns the start of that,
/// which belongs to the same file.
using SplitRest = std::function<InputFile(InputFile rest)>;

[[nodiscard]] std::unique_ptr<AudioReader> open_wav_reader(InputFile file, WavHeader header,
                                                           SplitRest split_rest = {});

}  // namespace sincline::host
