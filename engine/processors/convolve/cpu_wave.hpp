// Batches of convolutions on the CPU. Each is as in ConvolveClipKernel.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/processors/convolve/wave.hpp"

namespace sincline::detail {

[[nodiscard]] int cpu_convolution_block(Frames taps) noexcept;

void convolve_on_cpu(const ConvolveWave& wave, void* scratch, int threads);

/// Whether these frames of the first row are finite as floats.
[[nodiscard]] bool is_finite_row(const ClipSpan& row, FrameRange frames) noexcept;

void flag_non_finite_on_cpu(const std::vector<RowTask>& rows, std::byte* flags, int threads);

}  // namespace sincline::detail
