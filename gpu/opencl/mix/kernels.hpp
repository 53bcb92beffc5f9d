// The mix's row of OpenCL's table.
#pragma once

#include "engine/processors/mix/kernels.hpp"
#include "gpu/opencl/driver/kernel_table.hpp"

namespace sincline::detail::opencl {

extern const LiveKernel mix_live;
[[nodiscard]] std::unique_ptr<BatchKernel> mix_clips(const BatchSetup& setup);

}  // namespace sincline::detail::opencl
