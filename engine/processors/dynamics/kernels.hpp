// What a back end supplies to run gates, compressors and limiters.
#pragma once

#include "engine/processors/dynamics/job.hpp"
#include "engine/processors/stateful/stateful_plan.hpp"

namespace sincline::detail {

inline constexpr Kind dynamics_kind{"a gate, a compressor or a limiter"};

namespace dynamics {

/// As StatefulPlan::job().
[[nodiscard]] Job live_job(const StageIo& io, const StageState& state) noexcept;
[[nodiscard]] Job clip_job(const StageJob& job) noexcept;

/// [audio]
void compute_on_cpu(const Job& job) noexcept;

}  // namespace dynamics
}  // namespace sincline::detail
