#pragma once

#include "engine/processors/mel/kernels.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"

namespace sincline::detail::cuda {

[[nodiscard]] std::unique_ptr<BatchKernel> mel_clips(const BatchSetup& setup);

}  // namespace sincline::detail::cuda
