// The row for phases in CUDA's table.
#pragma once

#include "engine/processors/oversample/kernels.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"

namespace sincline::detail::cuda {

[[nodiscard]] std::unique_ptr<LiveKernel> phases_live(const LiveSetup& setup);
[[nodiscard]] std::unique_ptr<BatchKernel> phases_clips(const BatchSetup& setup);

}  // namespace sincline::detail::cuda
