// The row of CUDA's table for gates, compressors and limiters.
#pragma once

#include "engine/processors/dynamics/kernels.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"

namespace sincline::detail::cuda {

[[nodiscard]] std::unique_ptr<LiveKernel> dynamics_live(const LiveSetup& setup);
[[nodiscard]] std::unique_ptr<BatchKernel> dynamics_clips(const BatchSetup& setup);

}  // namespace sincline::detail::cuda
