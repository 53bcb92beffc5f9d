// The loudness meter's row of CUDA's table.
#pragma once

#include "engine/processors/loudness/kernels.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"

namespace sincline::detail::cuda {

[[nodiscard]] std::unique_ptr<BatchKernel> energy_clips(const BatchSetup& setup);

}  // namespace sincline::detail::cuda
