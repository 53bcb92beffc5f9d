// A stretch of the step that joins two branches, live or in a clip. Plain data.
#pragma once

#include "engine/core/samples.hpp"
#include "engine/device/rows.hpp"
#include "engine/device/stage_io.hpp"

namespace sincline::detail {

struct JoinJob {
    Rows in{}, side{};                    ///< Floats, with a frame_stride of 1.
    Rows out{};                           ///< The same, or live, doubles.
    FrameRange in_heard{}, side_heard{};  ///< Outside these they are silent, and must not be read.
    FrameRange frames{};
    std::int64_t rows = 1;
    int share = 1;            ///< Each row of the side serves so many.
    bool multiplies = false;  ///< Or else it adds.
    bool live = false;        ///< A bad result then becomes zero.

    [[nodiscard]] constexpr float sample(std::int64_t row, Frames frame) const noexcept {
        const float a = in.heard(row, frame, in_heard),
                    b = side.heard(row / share, frame, side_heard);
        const float joined = multiplies ? a * b : a + b;
        return live ? sanitized(joined) : joined;
    }
};

}  // namespace sincline::detail
