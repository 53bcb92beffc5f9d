// Clips on the CPU by direct sums, where taps or frames are too few to pay for transforms.
#pragma once

#include <span>

#include "engine/processors/convolve/wave_runner.hpp"

namespace sincline::detail {

/// [any] By a model of both costs. It looks only at what no range, cut or layout changes.
[[nodiscard]] bool is_quicker_directly(const ConvolveJob& job) noexcept;

/// [control] is_quicker_directly() holds for each job. The threads do not change the result.
void convolve_directly(std::span<const ConvolveJob> jobs, int threads);

}  // namespace sincline::detail
