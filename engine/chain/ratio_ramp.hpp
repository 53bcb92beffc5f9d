// The input time of each output, in a stream whose ratio varies.
//
// Times are sums of steps with 64 bits after the point, so they do not drift, and the future can be
// told exactly. The past is fixed once it has been committed to the ticks.
#pragma once

#include "engine/chain/plan.hpp"
#include "engine/core/fraction.hpp"
#include "engine/core/ticks.hpp"

namespace sincline::detail {

/// All [audio], inside a FloatScope.
class RatioRamp {
public:
    static constexpr Frames longest_ramp = Frames{1} << 30;

    RatioRamp(Ratio nominal, RatioRange range, TickRing ticks) noexcept;

    /// Output k lies at k / nominal again, and the next to be committed is `output`.
    void restart(Frames output) noexcept;

    /// From the first output that is not committed. Returns false if either is out of range.
    [[nodiscard]] bool steer(double ratio, Frames ramp_frames) noexcept;

    /// Writes the ticks up to `end`. The next one's time is written too.
    void commit(Frames end) noexcept;

    [[nodiscard]] double ratio() const noexcept;

    /// The input frame at or before an output, whose tick must not have been overwritten.
    [[nodiscard]] Frames frame_of(Frames output) const noexcept;

    /// The first output that lies at or after an input frame.
    [[nodiscard]] Frames output_from(Frames frame) const noexcept;

private:
    [[nodiscard]] Wide nominal_step() const noexcept;
    [[nodiscard]] Wide time_after(Frames outputs) const noexcept;

    Ratio nominal_;
    RatioRange range_;
    TickRing ticks_;
    Frames first_ = 0;  // outputs before it have no ticks
    Frames next_ = 0;
    Wide time_ = 0, step_ = 0;  // of `next_`
    Wide slope_ = 0, target_ = 0;
    Frames ramp_left_ = 0;
};

}  // namespace sincline::detail
