// The row for joins in OpenCL's table.
#pragma once

#include "engine/processors/branches/kernels.hpp"
#include "gpu/opencl/driver/kernel_table.hpp"

namespace sincline::detail::opencl {

extern const LiveKernel join_live;
[[nodiscard]] std::unique_ptr<BatchKernel> join_clips(const BatchSetup& setup);

}  // namespace sincline::detail::opencl
