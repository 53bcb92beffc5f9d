// Picks the CPU's method for a clip, by a model of each one's cost.
#pragma once

#include <optional>

#include "engine/processors/resample/block_layout.hpp"

namespace sincline::detail {

struct ClipMethod {
    BlockLayout layout;
    /// The layout then serves only rows with a sample that is not finite.
    bool by_matrix = false;
};

/// The choice follows from the filter, the ratio and the clip's length alone, so that rows, ranges
/// and threads change no bit. Only a clip within the first block of a long clip's layout has a
/// choice, and any range of that needs all of its input anyway.
class ClipPlanner {
public:
    explicit ClipPlanner(ClipFilter filter) noexcept : filter_{filter} {}

    /// [control] `ratio` is not 1/1. It is quickest for the same ratio as the last time.
    [[nodiscard]] ClipMethod choose(const Fraction& ratio, Frames clip_frames);

private:
    ClipFilter filter_;
    Fraction ratio_;
    std::optional<BlockLayout> usual_, interpolating_;
};

}  // namespace sincline::detail
