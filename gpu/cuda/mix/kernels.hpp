// The mix's row of CUDA's table.
#pragma once

#include "engine/processors/mix/kernels.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"

namespace sincline::detail::cuda {

[[nodiscard]] std::unique_ptr<LiveKernel> mix_live(const LiveSetup& setup);
[[nodiscard]] std::unique_ptr<BatchKernel> mix_clips(const BatchSetup& setup);

}  // namespace sincline::detail::cuda
