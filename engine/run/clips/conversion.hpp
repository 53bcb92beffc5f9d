// What a clip's rates, scale or length come to.
#pragma once

#include <sincline/batch.hpp>

#include "engine/core/fraction.hpp"

namespace sincline::detail {

struct Resolved {
    Fraction ratio;
    Frames output_frames = 0;
};

/// [control] Throws ConfigError.
[[nodiscard]] Resolved resolve(const Conversion& conversion, Frames input_frames);

}  // namespace sincline::detail
