// What a back end needs to sum the energy of clips.
#pragma once

#include <span>

#include "engine/processors/loudness/job.hpp"
#include "engine/run/clips/clip_stage.hpp"

namespace sincline::detail {

inline constexpr Kind energy_kind{"a loudness meter"};

/// What a StageKernel makes of a job.
[[nodiscard]] EnergyJob energy_job(const StageJob& job) noexcept;

[[nodiscard]] float energy_on_cpu(std::span<const float> samples) noexcept;

[[nodiscard]] std::unique_ptr<BatchKernel> cpu_energy_clips(Runtime& runtime);

}  // namespace sincline::detail
