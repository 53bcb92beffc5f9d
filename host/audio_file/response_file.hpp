// Reads an impulse response from any audio file.
#pragma once

#include "host/audio_file/open_audio.hpp"

#include <sincline/chain.hpp>

#include <string>
#include <vector>

namespace sincline::host {

struct ResponseFile {
    fx::Taps taps;
    AudioInfo info;
    std::vector<std::string> warnings;
    std::optional<std::string> damage;  ///< As in AudioReader.
};

/// Throws FileError.
[[nodiscard]] ResponseFile read_response(const std::string& path,
                                         const std::optional<RawFormat>& raw);

}  // namespace sincline::host
