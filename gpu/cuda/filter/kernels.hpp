// The filter's row of CUDA's table.
#pragma once

#include "engine/processors/filter/filter_plan.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"

namespace sincline::detail::cuda {

[[nodiscard]] std::unique_ptr<LiveKernel> filter_live(const LiveSetup& setup);
[[nodiscard]] std::unique_ptr<BatchKernel> filter_clips(const BatchSetup& setup);

}  // namespace sincline::detail::cuda
