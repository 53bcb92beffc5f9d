// The gain's row of CUDA's table.
#pragma once

#include "engine/processors/gain/kernels.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"

namespace sincline::detail::cuda {

[[nodiscard]] std::unique_ptr<LiveKernel> gain_live(const LiveSetup& setup);
[[nodiscard]] std::unique_ptr<BatchKernel> gain_clips(const BatchSetup& setup);

}  // namespace sincline::detail::cuda
