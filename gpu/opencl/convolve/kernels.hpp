// The convolver's row of OpenCL's table.
#pragma once

#include "engine/processors/convolve/kernels.hpp"
#include "gpu/opencl/driver/kernel_table.hpp"

namespace sincline::detail::opencl {

extern const LiveKernel convolve_live;
[[nodiscard]] std::unique_ptr<BatchKernel> convolve_clips(const BatchSetup& setup);

}  // namespace sincline::detail::opencl
