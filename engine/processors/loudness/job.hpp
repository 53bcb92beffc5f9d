// The energy in each 100 ms of some rows. Plain data, for every back end.
#pragma once

#include "engine/core/ratio.hpp"
#include "engine/device/rows.hpp"

namespace sincline::detail {

/// BS.1770's blocks of 400 ms overlap by three quarters, so each is the sum of four hops.
inline constexpr std::int64_t hops_per_second = 10;

/// Hops differ by a frame where they must, so that they never drift.
[[nodiscard]] constexpr Frames hop_begin(Frames hop, std::int64_t rate) noexcept {
    return divide_up(hop * rate, hops_per_second);
}

/// Output frame k of a row is the sum of that row's squares over hop k.
struct EnergyJob {
    Rows in{}, out{};    ///< Floats, with a frame_stride of 1.
    FrameRange heard{};  ///< Outside it the input does not count, and must not be read.
    FrameRange hops{};
    std::int64_t rows = 1, rate = 1;

    /// It may end before it begins.
    [[nodiscard]] constexpr FrameRange frames_of(Frames hop) const noexcept {
        return {std::max(hop_begin(hop, rate), heard.begin),
                std::min(hop_begin(hop + 1, rate), heard.end)};
    }
};

}  // namespace sincline::detail
