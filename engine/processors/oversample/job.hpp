// A stretch of the step that turns each phase of a signal into a channel, or back. Plain data.
#pragma once

#include "engine/core/ratio.hpp"
#include "engine/device/rows.hpp"
#include "engine/device/stage_io.hpp"

namespace sincline::detail {

/// Frame k * factor + p of an instance's channel c is frame k of its channel p * channels + c.
struct PhasesJob {
    Rows in{};           ///< Floats, with a frame_stride of 1.
    Rows out{};          ///< The same, or live, doubles.
    FrameRange heard{};  ///< Outside it the input is silent, and must not be read.
    FrameRange frames{};
    std::int64_t rows = 1;  ///< Of the output.
    int factor = 1, channels = 1;
    bool splits = true;

    /// The row at the lower rate that holds a phase of one at the higher.
    [[nodiscard]] constexpr std::int64_t phase_row(std::int64_t row,
                                                   std::int64_t phase) const noexcept {
        return (row / channels * factor + phase) * channels + row % channels;
    }

    [[nodiscard]] constexpr float sample(std::int64_t row, Frames frame) const noexcept {
        if (splits) {
            const std::int64_t group = row / channels;
            return in.heard(group / factor * channels + row % channels,
                            frame * factor + group % factor, heard);
        }
        const Division time = divide(frame, factor);
        return in.heard(phase_row(row, time.remainder), time.quotient, heard);
    }
};

}  // namespace sincline::detail
