// The generator's row of CUDA's table.
#pragma once

#include "engine/generate/kernels.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"

namespace sincline::detail::cuda {

[[nodiscard]] std::unique_ptr<BatchKernel> generator(const BatchSetup& setup);

}  // namespace sincline::detail::cuda
