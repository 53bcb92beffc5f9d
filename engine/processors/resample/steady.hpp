// The counts of a stream whose output keeps step with its input, a fixed time late.
#pragma once

#include "engine/core/ratio.hpp"

namespace sincline::detail {

/// Positions are those of the filter's own output, so the leading silence lies before its first.
struct Steady {
    Ratio ratio;
    Frames latency = 0;  ///< In output frames, and no less than the filter's.

    [[nodiscard]] Frames output_end(Frames input_end) const noexcept {
        return ratio.ceil(input_end) - latency;
    }

    [[nodiscard]] Frames input_end(Frames output_end) const noexcept {
        return ratio.inverse().floor(output_end + latency - 1) + 1;
    }

    /// What a flush gives when `next` is the next output. It is nothing while all the leading
    /// silence is to come.
    [[nodiscard]] Frames held(Frames input_end, Frames next, Frames silent) const noexcept {
        return silent > 0 && silent == latency ? 0 : ratio.ceil(input_end) - next;
    }
};

}  // namespace sincline::detail
