// What a back end supplies to turn phases into channels, and back.
#pragma once

#include "engine/device/stage_state.hpp"
#include "engine/processors/oversample/job.hpp"
#include "engine/run/clips/clip_stage.hpp"

namespace sincline::detail {

inline constexpr Kind phases_kind{"an oversampled amp"};

// What a kernel makes of its jobs.
[[nodiscard]] PhasesJob live_phases_job(const StageIo& io, const StageState& state) noexcept;
[[nodiscard]] PhasesJob phases_job(const StageJob& job) noexcept;

/// [audio]
void phases_on_cpu(const PhasesJob& job) noexcept;

[[nodiscard]] std::unique_ptr<BatchKernel> cpu_phases_clips(Runtime& runtime);

}  // namespace sincline::detail
