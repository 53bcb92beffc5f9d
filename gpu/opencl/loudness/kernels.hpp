// The loudness meter's row of OpenCL's table.
#pragma once

#include "engine/processors/loudness/kernels.hpp"
#include "gpu/opencl/driver/kernel_table.hpp"

namespace sincline::detail::opencl {

[[nodiscard]] std::unique_ptr<BatchKernel> energy_clips(const BatchSetup& setup);

}  // namespace sincline::detail::opencl
