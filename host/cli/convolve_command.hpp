// `sincline convolve`.
#pragma once

#include "host/audio_file/audio_writer.hpp"

#include <sincline/backend.hpp>

namespace sincline::host {

struct ConvolveOptions {
    std::string input{};
    std::string output{};
    std::string response{};
    int outputs = 0;  ///< 0 leaves it to the response's channels.
    WriteOptions write{};
    std::string extension{};  ///< The one that named `write.type`.
    Backend backend = Backend::automatic;
    int device = 0;
    Frames block_frames = 0;  ///< 0 goes past the real-time engine.
};

/// Throws Error.
void run_convolve(const ConvolveOptions& options);

}  // namespace sincline::host
