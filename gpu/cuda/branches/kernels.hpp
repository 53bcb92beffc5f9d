// The row for joins in CUDA's table.
#pragma once

#include "engine/processors/branches/kernels.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"

namespace sincline::detail::cuda {

[[nodiscard]] std::unique_ptr<LiveKernel> join_live(const LiveSetup& setup);
[[nodiscard]] std::unique_ptr<BatchKernel> join_clips(const BatchSetup& setup);

}  // namespace sincline::detail::cuda
