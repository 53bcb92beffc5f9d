// The row of CUDA's table for users' own processors.
#pragma once

#include "engine/processors/custom/kernels.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"

namespace sincline::detail::cuda {

[[nodiscard]] std::unique_ptr<LiveKernel> custom_live(const LiveSetup& setup);
[[nodiscard]] std::unique_ptr<BatchKernel> custom_clips(const BatchSetup& setup);

}  // namespace sincline::detail::cuda
