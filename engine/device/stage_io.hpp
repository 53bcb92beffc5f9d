// The part of a job that is the same for every processor: where its audio is. Plain data.
#pragma once

#include "engine/core/ring.hpp"
#include "engine/core/ticks.hpp"

namespace sincline::detail {

struct StageIo {
    /// Input that `history` does not hold yet, in mapped host memory. The job brings it over, so
    /// that no copy has to be launched first. Only a chain's first stage has any.
    Ring fresh;
    FrameRange fresh_range;
    Ring history;  ///< The stage's input, on the device.
    Ring output;   ///< The next stage's history, or mapped host memory.
    FrameRange output_range;
    TickRing ticks{};  ///< In mapped host memory.
    Ring side{};       ///< The second input of a stage that joins two branches.
};

}  // namespace sincline::detail
