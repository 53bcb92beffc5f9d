// A stretch of a processor with a small state that never ends, live or in a clip. Plain data.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/device/checkpoint_ring.hpp"
#include "engine/device/rows.hpp"

namespace sincline::detail {

inline constexpr int max_stateful_parameters = 6;

/// Instance i reads the rows from i * inputs on, and its state lies at i * state_stride.
struct StatefulJob {
    Rows in{};           ///< Floats, with a frame_stride of 1.
    FrameRange heard{};  ///< Outside it the input is silent, and must not be read.
    Rows out{};          ///< As `in`, or live, doubles. Live, a bad result becomes zero.
    Frames begin = 0;    ///< Where the state is. Output before `output` is not written.
    FrameRange output{};
    std::int64_t instances = 1;

    /// If it is null, the state starts as if frame `begin - 1` had been heard for ever. So it is
    /// settled on silence, and on an amp's idle offset too.
    const std::byte* from = nullptr;
    std::byte* to = nullptr;  ///< Gets the state at the end, unless null. It may be `from`.
    std::ptrdiff_t state_stride = 0;
    /// Gets the state before each frame that it has a place for, after `output.begin` and up to
    /// `output.end`. Any back end may go on from these.
    CheckpointRing checkpoints{};

    /// A row for each, by output frame, from the shape's `history` before `begin`. If it has no
    /// data, they are steady at `values`.
    Rows parameters{};
    float values[max_stateful_parameters]{};
    bool live = false;

    [[nodiscard]] constexpr float parameter(int index, Frames frame) const noexcept {
        return parameters.data == nullptr ? values[index] : parameters.at<float>(index, frame);
    }
};

}  // namespace sincline::detail
