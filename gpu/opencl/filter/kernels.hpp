// The filter's row of OpenCL's table.
#pragma once

#include "engine/processors/filter/filter_plan.hpp"
#include "gpu/opencl/driver/kernel_table.hpp"

namespace sincline::detail::opencl {

extern const LiveKernel filter_live;
[[nodiscard]] std::unique_ptr<BatchKernel> filter_clips(const BatchSetup& setup);

}  // namespace sincline::detail::opencl
