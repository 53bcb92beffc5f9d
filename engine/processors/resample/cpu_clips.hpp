// Whole clips on the CPU, where an FFT is quicker than a stream's direct filter.
#pragma once

#include <span>

#include "engine/run/clips/clip_job.hpp"

namespace sincline::detail {

/// [control] Runs the jobs on up to `threads` threads, whose number does not change the result.
void resample_clips_on_cpu(std::span<const ClipJob> jobs, ClipFilter filter, int threads);

/// [control] All input that these outputs are computed from. It may reach outside the clip.
[[nodiscard]] FrameRange cpu_input_needed(const Fraction& ratio, FrameRange output,
                                          ClipFilter filter);

}  // namespace sincline::detail
