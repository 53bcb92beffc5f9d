// Streams the samples of a plain WAV file, of known length or not.
#pragma once

#include "host/audio_file/audio_reader.hpp"
#include "host/audio_file/wav_header.hpp"

namespace sincline::host {

[[nodiscard]] std::unique_ptr<AudioReader> open_wav_reader(InputFile file, WavHeader header);

}  // namespace sincline::host
