// What a back end supplies to scale clips.
#pragma once

#include "engine/processors/gain/job.hpp"
#include "engine/run/clips/clip_stage.hpp"

namespace sincline::detail {

inline constexpr Kind gain_kind{"a gain"};

/// What a StageKernel makes of a job.
[[nodiscard]] GainJob gain_job(const StageJob& job) noexcept;

/// [audio]
void gain_on_cpu(const GainJob& job) noexcept;

[[nodiscard]] std::unique_ptr<BatchKernel> cpu_gain_clips(Runtime& runtime);

}  // namespace sincline::detail
