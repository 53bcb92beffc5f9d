// LSTM layers on the CPU. Each frame needs the one before, so here a vector holds cells, and speed
// is a matter of how few cycles lie between one h and the next.
#pragma once

#include <span>
#include <vector>

#include "engine/processors/amp/cpu_kernels.hpp"

namespace sincline::detail::amp {

/// The weights' layout depends on the vectors' width, so a network keeps the kernel that packed it.
struct LstmKernel {
    /// [control] Appends an operation's weights.
    void (*pack)(const Op& op, const float* from, std::vector<float>& to);
    /// [audio] Runs the first step, and perhaps an LSTM that follows it. Returns how many it ran.
    std::size_t (*run)(std::span<const Step> steps, std::span<const Chunk> chunks);
};

/// [any] For the best instruction set that this CPU has.
[[nodiscard]] const LstmKernel& lstm_kernel() noexcept;

}  // namespace sincline::detail::amp
