// What `sincline resample` has been asked to do.
#pragma once

#include "host/cli/pump/file_options.hpp"

#include <sincline/resample_spec.hpp>

namespace sincline::host {

struct ResampleOptions : FileOptions {
    /// Exactly one of these three is above 0.
    std::int64_t rate = 0;
    double scale = 0;
    Frames length = 0;

    Quality quality = Quality::high;
    Phase phase = Phase::linear;
};

}  // namespace sincline::host
