// A live convolver's tasks, in SIMD.
#pragma once

#include "engine/fft/fft.hpp"
#include "engine/processors/convolve/live_job.hpp"

namespace sincline::detail::live {

/// [audio] Runs all of its rounds.
void convolve_on_cpu(Job job) noexcept;

/// [audio] Makes a spectrum of 2 * fft.size() samples, and uses as many floats again after them.
/// Its pieces go `stride` apart.
void transform_on_cpu(const Fft<float>& fft, const float* twist, float* samples, float* pieces,
                      std::size_t stride) noexcept;

}  // namespace sincline::detail::live
