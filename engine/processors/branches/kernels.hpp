// What a back end supplies to join branches.
#pragma once

#include "engine/device/stage_state.hpp"
#include "engine/processors/branches/job.hpp"
#include "engine/run/clips/clip_stage.hpp"

namespace sincline::detail {

inline constexpr Kind join_kind{"a join of branches"};

// What a kernel makes of its jobs.
[[nodiscard]] JoinJob live_join_job(const StageIo& io, const StageState& state) noexcept;
[[nodiscard]] JoinJob join_job(const StageJob& job) noexcept;

/// [audio]
void join_on_cpu(const JoinJob& job) noexcept;

[[nodiscard]] std::unique_ptr<BatchKernel> cpu_join_clips(Runtime& runtime);

}  // namespace sincline::detail
