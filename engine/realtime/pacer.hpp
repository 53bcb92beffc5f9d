// Says which input and output each block stands for, from either side's clock.
#pragma once

#include <sincline/engine.hpp>

#include "engine/chain/edition.hpp"
#include "engine/chain/timeline.hpp"

namespace sincline::detail {

struct Block {
    FrameRange input;
    FrameRange output;  ///< What is handed over now.
    Frames ahead = 0;   ///< The end of the output that can be computed now.
    Frames clock = 0;   ///< The position after it, on the side that sets the pace.
    EditionInUse edition{};
};

/// All [audio], and as in Engine. Those that change it need a FloatScope.
class Pacer {
public:
    /// `buffered` frames, on the side that sets the pace, give a worker its time.
    Pacer(const Chain& chain, TickRing ticks, Pace pace, Frames buffered) noexcept;

    void seek(Frames position) noexcept;

    /// Moves on by a block of so many frames on the side that sets the pace.
    [[nodiscard]] Block advance(Frames frames) noexcept;

    [[nodiscard]] Frames output_for(Frames input_frames) const noexcept;
    [[nodiscard]] Frames input_for(Frames output_frames) const noexcept;
    [[nodiscard]] Frames input_position() const noexcept { return input_; }
    [[nodiscard]] Frames latency() const noexcept { return latency_; }

    /// Output before it is silence.
    [[nodiscard]] Frames first_sound() const noexcept { return first_sound_; }

    [[nodiscard]] Timeline& timeline() noexcept { return timeline_; }

private:
    /// With Pace::input, the end of what has been handed over once this input has come.
    [[nodiscard]] Frames due(Frames input_end) const noexcept;

    const Chain& chain_;
    Timeline timeline_;
    Pace pace_;
    Frames buffered_;
    Frames latency_;
    Frames first_sound_ = 0;
    Frames input_ = 0;
    Frames output_ = 0;
};

}  // namespace sincline::detail
