// The type of CUDA's table of kernels.
#pragma once

#include <memory>
#include <span>

#include "engine/device/runtime.hpp"
#include "gpu/cuda/driver/live_kernel.hpp"

namespace sincline::detail::cuda {

/// A batch kernel is made with the context current, and enters it itself afterwards.
struct BatchSetup {
    Runtime& runtime;
    std::shared_ptr<Context> context;
    bool as_oldest;  ///< As in make_cuda_runtime().
};

using CudaKernelRow = KernelRow<std::unique_ptr<LiveKernel>(const LiveSetup&), const BatchSetup>;

[[nodiscard]] std::span<const CudaKernelRow> kernel_table() noexcept;

}  // namespace sincline::detail::cuda
