// The convolver's row of CUDA's table.
#pragma once

#include "engine/processors/convolve/kernels.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"

namespace sincline::detail::cuda {

[[nodiscard]] std::unique_ptr<LiveKernel> convolve_live(const LiveSetup& setup);
[[nodiscard]] std::unique_ptr<BatchKernel> convolve_clips(const BatchSetup& setup);

}  // namespace sincline::detail::cuda
