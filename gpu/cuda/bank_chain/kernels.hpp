#pragma once

#include "engine/processors/bank_chain/kernels.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"

namespace sincline::detail::cuda {

[[nodiscard]] std::unique_ptr<BatchKernel> bank_chain_kernel(const BatchSetup& setup);

}  // namespace sincline::detail::cuda
