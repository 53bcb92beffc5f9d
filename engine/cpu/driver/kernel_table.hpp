// The type of the CPU's table. It has no live kernels, since every plan has run_on_cpu().
#pragma once

#include <span>

#include "engine/device/runtime.hpp"

namespace sincline::detail {

using CpuKernelRow = KernelRow<void, Runtime>;

[[nodiscard]] std::span<const CpuKernelRow> cpu_kernel_table() noexcept;

}  // namespace sincline::detail
