// The resampler's rows of CUDA's table.
#pragma once

#include "engine/processors/resample/device_stream.hpp"
#include "engine/processors/resample/kernels.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"

namespace sincline::detail::cuda {

[[nodiscard]] std::unique_ptr<LiveKernel> resample_live(const LiveSetup& setup);
[[nodiscard]] std::unique_ptr<BatchKernel> resample_clips(const BatchSetup& setup);
[[nodiscard]] std::unique_ptr<BatchKernel> resample_bank(const BatchSetup& setup);
[[nodiscard]] std::unique_ptr<BatchKernel> device_stream(const BatchSetup& setup);

}  // namespace sincline::detail::cuda
