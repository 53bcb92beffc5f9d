// The resampler's row of OpenCL's table.
#pragma once

#include "engine/processors/resample/kernels.hpp"
#include "gpu/opencl/driver/kernel_table.hpp"

namespace sincline::detail::opencl {

extern const LiveKernel resample_live;
[[nodiscard]] std::unique_ptr<BatchKernel> resample_clips(const BatchSetup& setup);
[[nodiscard]] std::unique_ptr<BatchKernel> resample_bank(const BatchSetup& setup);

}  // namespace sincline::detail::opencl
