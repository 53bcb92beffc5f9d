// `sincline resample`: converts one file or pipe.
#pragma once

#include "host/audio_file/audio_writer.hpp"

#include <sincline/backend.hpp>
#include <sincline/resample_spec.hpp>

namespace sincline::host {

struct ResampleOptions {
    std::string input{};
    std::string output{};
    std::int64_t rate = 0;
    Quality quality = Quality::high;
    Phase phase = Phase::linear;
    Backend backend = Backend::automatic;
    Frames block_frames = 0;  ///< 0 goes past the real-time engine.
    WriteOptions write{};
};

/// Prints its warnings once the output is in place. Throws Error.
void run_resample(const ResampleOptions& options);

}  // namespace sincline::host
