// Convolves short clips whose responses fit one partition and lie on the device. A thread block
// makes both spectra, their product and a block of output, and all of a clip's rows are one task.
// Waves would list each row, which takes the host longer than the work takes the GPU.
#pragma once

#include <span>

#include "engine/processors/convolve/wave_runner.hpp"
#include "gpu/cuda/convolve/batch/fft4096.hpp"
#include "gpu/cuda/driver/context.hpp"

namespace sincline::detail::cuda {

// All [control], with the context current.

void load_short_clips_kernel();

[[nodiscard]] bool is_short_clip(const ConvolveJob& job) noexcept;

/// `twiddles` lie on the device.
void convolve_short_clips(std::span<const ConvolveJob> jobs, const fft4096::Twiddles* twiddles,
                          const ClipContext& context, const LaunchBudget& budget);

}  // namespace sincline::detail::cuda
