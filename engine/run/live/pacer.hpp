// Says which input and output each block stands for, from either side's clock.
#pragma once

#include <sincline/engine.hpp>

#include "engine/chain/plan_set.hpp"
#include "engine/chain/timeline.hpp"

namespace sincline::detail {

struct BlockRanges {
    FrameRange input;
    FrameRange output;  ///< What is handed over now.
    Frames ahead = 0;   ///< The end of the output that can be computed now.
    Frames clock = 0;   ///< The position after it, on the side that sets the pace.
    Frames frames = 0;  ///< Its size on that side.
    PlanSetInUse plan_set{};
    bool parameters_rest = false;  ///< As Automation::resting().
};

/// All [audio], and as in Engine. Those that change it need a FloatScope.
class Pacer {
public:
    /// `buffered` frames, on the side that sets the pace, give a worker its time.
    Pacer(const Chain& chain, TickRing ticks, Pace pace, Frames buffered) noexcept;

    /// With Pace::output and `with_past`, the input begins early enough to fill every window.
    void seek(Frames position, bool with_past = true) noexcept;

    /// Moves on by a block of so many frames on the side that sets the pace.
    [[nodiscard]] BlockRanges advance(Frames frames) noexcept;

    /// Moves on by this much output, or by less if that takes over `most` on the pace's side.
    [[nodiscard]] BlockRanges drain(Frames output_frames, Frames most) noexcept;

    /// [any] The most output that can still be owed for the input so far.
    [[nodiscard]] Frames most_held() const noexcept;

    [[nodiscard]] Frames output_for(Frames input_frames) const noexcept;
    [[nodiscard]] Frames input_for(Frames output_frames) const noexcept;
    [[nodiscard]] Frames input_position() const noexcept { return input_; }
    [[nodiscard]] Frames latency() const noexcept { return latency_; }

    /// Output before it is silence.
    [[nodiscard]] Frames first_sound() const noexcept { return first_sound_; }

    [[nodiscard]] Timeline& timeline() noexcept { return timeline_; }

private:
    [[nodiscard]] BlockRanges move(Frames input_frames, Frames output_frames) noexcept;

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
