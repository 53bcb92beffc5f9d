// Convolution, live and in batches.
#pragma once

#include "engine/processors/convolve/live_job.hpp"
#include "engine/processors/convolve/wave.hpp"
#include "gpu/opencl/convolve/program.hpp"
#include "gpu/opencl/driver/stream.hpp"

namespace sincline::detail::opencl {

/// [worker] The history holds all that it needs.
void convolve(Context& context, cl_command_queue queue, live::Job job);

// These are [control], as in ConvolveClipKernel.
[[nodiscard]] int convolution_block(Frames taps) noexcept;
void convolve(const Stream& stream, const ConvolveWave& wave, float* scratch);
void flag_non_finite(const Stream& stream, const std::vector<RowTask>& rows, std::byte* flags);

}  // namespace sincline::detail::opencl
