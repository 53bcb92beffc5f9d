// The amp's row of OpenCL's table.
#pragma once

#include "engine/processors/amp/kernels.hpp"
#include "gpu/opencl/driver/kernel_table.hpp"

namespace sincline::detail::opencl {

extern const LiveKernel amp_live;
[[nodiscard]] std::unique_ptr<BatchKernel> amp_clips(const BatchSetup& setup);

}  // namespace sincline::detail::opencl
