// The gain's row of OpenCL's table.
#pragma once

#include "engine/processors/gain/kernels.hpp"
#include "gpu/opencl/driver/kernel_table.hpp"

namespace sincline::detail::opencl {

extern const LiveKernel gain_live;
[[nodiscard]] std::unique_ptr<BatchKernel> gain_clips(const BatchSetup& setup);

}  // namespace sincline::detail::opencl
