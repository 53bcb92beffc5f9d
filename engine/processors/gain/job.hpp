// A stretch of a gain, live or in a clip. Plain data, for every back end.
#pragma once

#include "engine/device/rows.hpp"
#include "engine/device/stage_io.hpp"
#include "engine/device/stage_state.hpp"

namespace sincline::detail {

struct GainJob {
    Rows in{};   ///< Floats, with a frame_stride of 1.
    Rows out{};  ///< The same, or live, doubles.
    FrameRange frames{};
    std::int64_t rows = 1;
    /// Live, one for each frame, and a bad result becomes zero. A clip has only `factor`.
    Rows factors{};
    float factor = 1;
    bool steady = false;  ///< All `factors` equal `factor`, which saves a GPU a trip over the bus.

    [[nodiscard]] static GainJob live(const StageIo& io, const StageState& state) noexcept {
        return {Rows::of(io.history),
                Rows::of(io.output),
                io.output_range,
                io.history.channels,
                Rows::of(state.parameters),
                state.steady != nullptr ? *state.steady : 1,
                state.steady != nullptr};
    }
};

}  // namespace sincline::detail
