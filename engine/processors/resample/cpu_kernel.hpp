// The resampler's SIMD kernels, chosen at run time.
#pragma once

#include "engine/processors/resample/job.hpp"

namespace sincline::detail {

/// [audio] Computes job.io.output_range from job.io.history.
void resample_on_cpu(const ResampleJob& job) noexcept;

}  // namespace sincline::detail
