// A live amp's step where a model is recurrent, which only the CPU runs.
#pragma once

#include "engine/device/stage_io.hpp"
#include "engine/device/stage_state.hpp"

namespace sincline::detail::amp {

/// [audio] As Plan::run_on_cpu().
void play_with_checkpoints(const StageIo& io, const StageState& state) noexcept;

}  // namespace sincline::detail::amp
