// Sincline and its peers behind one interface, each at its nearest setting to `high`.
#pragma once

#include <sincline/resample_spec.hpp>

#include <functional>
#include <string>
#include <vector>

#include "tests/support/audio.hpp"

namespace sincline::bench {

/// Takes `frames` interleaved frames, and says how many it wrote. `room` is ample.
using Push = std::function<Frames(const float* in, Frames frames, float* out, Frames room)>;

struct Contender {
    std::string name;
    std::function<Push(const ResampleSpec&, int channels)> open;
};

[[nodiscard]] const std::vector<Contender>& contenders();

/// Sincline, with a max_delay of the most that soxr's output trails its input.
[[nodiscard]] Contender at_soxrs_delay();

}  // namespace sincline::bench
