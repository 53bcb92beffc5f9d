// What one stream keeps for one stage on one device, besides its history.
#pragma once

#include <algorithm>

#include "engine/core/ratio.hpp"
#include "engine/core/ring.hpp"

namespace sincline::detail {

class Checkpoints;
class Plan;

/// Before every position, with room to count from it.
inline constexpr Frames long_ago = -2 * max_position;

/// A stage's plan, or one that was swapped in for it.
struct LoadedPlan {
    const Plan* plan = nullptr;
    const void* constants = nullptr;  ///< The device's copy.
    void* memory = nullptr;
    Checkpoints* checkpoints = nullptr;  ///< If its state never ends.
    int slot = 0;                        ///< 0 or 1. Two that sound together never have the same.
};

struct StageState {
    LoadedPlan now;
    LoadedPlan next;        ///< If it has a plan, it takes over as Plan::fade_for() says.
    Frames swap_start = 0;  ///< The first output that was computed in the knowledge of it.
    bool cold = true;       ///< The memory does not lead up to this step, and must be rebuilt.
    Frames silence = 0;     ///< The input is silent before this.
    /// Before this it is constant: silent, or the idle offset of an earlier stage.
    Frames idle = 0;
    Frames first = long_ago;  ///< The first output of this stage that the stream needs.
    /// A state that starts afresh at `first` may begin so much earlier. See Chain::run_in().
    Frames run_in = 0;
    float offset = 0;  ///< To be taken off the output. See Chain::offset_stage().
    /// A row for each parameter, with its value at each frame of output. In mapped host memory.
    Ring parameters{};
    /// Their values, on the host, if none changes in this step or in the window before it. A kernel
    /// can then save work, but must give the same bits.
    const float* steady = nullptr;
    /// Gets the reason, in static storage, if this stream's job fails while the device does not.
    const char** failure = nullptr;

    /// Where a state with no checkpoint begins, if its output is needed from this frame on.
    [[nodiscard]] constexpr Frames fresh_start(Frames output, Frames lookahead) const noexcept {
        return output != first ? output : std::clamp(idle - lookahead, first - run_in, first);
    }
};

}  // namespace sincline::detail
