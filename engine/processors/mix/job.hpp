// A stretch of a mix, live or in a clip. Plain data, for every back end.
#pragma once

#include "engine/device/rows.hpp"

namespace sincline::detail {

/// An output starts at zero, and gets each input in turn whose entry is not zero.
struct MixJob {
    Rows in{};   ///< Floats, with a frame_stride of 1.
    Rows out{};  ///< The same, or live, doubles.
    FrameRange frames{};
    std::int64_t rows = 1;        ///< Of the output.
    int inputs = 1, outputs = 1;  ///< Of an instance.
    /// Floats: a row for each entry, by frame. If none changes, its frame_stride is 0.
    Rows matrix{};
    bool live = false;  ///< A bad result becomes zero.

    [[nodiscard]] static constexpr Rows steady(const float* entries,
                                               std::ptrdiff_t stride = 1) noexcept {
        return {const_cast<float*>(entries), stride, 0};
    }

    [[nodiscard]] constexpr int entries() const noexcept { return inputs * outputs; }
    [[nodiscard]] constexpr bool glides() const noexcept { return matrix.frame_stride != 0; }
};

}  // namespace sincline::detail
