// Reads, through libsndfile, everything that is not plain WAV.
#pragma once

#include "host/audio_file/audio_reader.hpp"
#include "host/audio_file/wav_header.hpp"

namespace sincline::host {

/// `path` matters only if the contents give no hint of the type. `wav` is the header of a WAV
/// file that holds a codec.
[[nodiscard]] std::unique_ptr<AudioReader> open_sndfile_reader(InputFile file,
                                                               const std::string& path,
                                                               const std::optional<WavHeader>& wav);

}  // namespace sincline::host
