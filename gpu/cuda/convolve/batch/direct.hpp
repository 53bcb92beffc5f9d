// Clips by direct sums, where the taps are too few to pay for transforms.
#pragma once

#include <span>

#include "engine/processors/convolve/wave_runner.hpp"
#include "gpu/cuda/driver/context.hpp"

namespace sincline::detail::cuda {

/// All [control], with the context current. The calls are as in ConvolveClipKernel.
void load_direct_kernel();
[[nodiscard]] bool sums_directly(const ConvolveJob& job) noexcept;
void convolve_directly(std::span<const ConvolveJob> jobs, const ClipContext& context,
                       const LaunchBudget& budget);

}  // namespace sincline::detail::cuda
