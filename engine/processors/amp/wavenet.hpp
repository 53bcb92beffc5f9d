// Lowers a WaveNet.
#pragma once

#include <vector>

#include "engine/processors/amp/builder.hpp"

namespace sincline::detail::amp {

/// Returns its output. The `condition` is the input, or what the condition_dsp made of it. Adds to
/// `size_steps` the sizes at which an array widens.
Slice lower_wavenet(Builder& builder, const Field& config, Weights& weights, Slice input,
                    Slice condition, double size, std::vector<double>& size_steps);

}  // namespace sincline::detail::amp
