// The resampler's SIMD kernels, chosen at run time.
#pragma once

#include "engine/resample/job.hpp"

namespace sincline::detail {

/// [audio] Computes job.io.output_range from job.io.history.
void resample_on_cpu(const ResampleJob& job) noexcept;

/// [control] The instruction set that the kernels use here, such as "AVX2".
[[nodiscard]] const char* cpu_instruction_set() noexcept;

}  // namespace sincline::detail
