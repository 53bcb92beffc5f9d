// Runs the GPU's amp kernel on the CPU, with a coroutine for each lane of the warp.
#pragma once

#include "engine/processors/amp/network.hpp"
#include "tests/support/audio.hpp"

namespace sincline::test {

extern const bool can_emulate_warps;

/// One instance, in several segments, on state that begins as NaNs.
[[nodiscard]] Audio<float> emulate_amp(const detail::amp::Amp& amp, const Audio<float>& input);

}  // namespace sincline::test
