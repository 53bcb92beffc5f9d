// The amp's row of CUDA's table.
#pragma once

#include "engine/processors/amp/kernels.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"

namespace sincline::detail::cuda {

[[nodiscard]] std::unique_ptr<LiveKernel> amp_live(const LiveSetup& setup);
[[nodiscard]] std::unique_ptr<BatchKernel> amp_clips(const BatchSetup& setup);

}  // namespace sincline::detail::cuda
