// The limiter's envelope, which takes one step for each segment of about a third of a millisecond.
//
// A step takes the true peak of the segment that lies `lead` ahead. The reduction that this needs
// is held, released and averaged in dB, and gives a knot. The gain is a quadratic B-spline through
// the knots. Each average is over steps that all hold the peak, so it is never too little.
#pragma once

#include "engine/processors/dynamics/job.hpp"
#include "engine/processors/dynamics/true_peak.hpp"

namespace sincline::detail::dynamics {

inline constexpr int averaged = 3, spline_knots = 3;
inline constexpr int lead = averaged + spline_knots - 2;
/// The gain stays down for a segment after the peak's own.
inline constexpr int held = lead + 2;

inline constexpr int least_segment = 16, most_segment = 256;

/// A power of two. Segments begin at its multiples.
[[nodiscard]] constexpr int segment_frames(std::int64_t rate) noexcept {
    int frames = least_segment;
    while (frames < most_segment && frames * 4'000 <= rate) frames *= 2;
    return frames;
}

[[nodiscard]] constexpr Frames limiter_lookahead(int segment) noexcept {
    return (lead + 1) * segment - 1 + peak_reach;
}

/// A fresh state is 0, and first takes the steps that it has missed, from this frame on. The first
/// looks at the segment before that of `begin`, where a peak at `begin` already rings.
[[nodiscard]] constexpr Frames limiter_start(Frames begin, int segment) noexcept {
    return (begin & -Frames{segment}) - (lead + 1) * segment;
}

[[nodiscard]] constexpr Frames limiter_history(int segment) noexcept {
    return 2 * segment + peak_reach;
}

/// Two lowpasses in series, of half the time each. Their release begins gently, so that the gain
/// hardly moves between the peaks of a low note.
struct LimiterRelease {
    double first, second;  ///< Reductions in dB.
};

/// With the latest last. It has taken the step of every segment that begins before its frame.
struct LimiterState {
    LimiterRelease release{};
    float needed[held - 1]{};
    float released[averaged - 1]{};
    float knots[spline_knots]{1, 1, 1};
};

/// The values of up to so many steps, each after those that the state holds.
template <int Steps>
struct LimiterSteps {
    LimiterRelease releases[1 + Steps];
    float needed[held - 1 + Steps], released[averaged - 1 + Steps], knots[spline_knots + Steps];

    constexpr void start_from(const LimiterState& state) noexcept {
        releases[0] = state.release;
        copy<held - 1>(state.needed, needed);
        copy<averaged - 1>(state.released, released);
        copy<spline_knots>(state.knots, knots);
    }

    [[nodiscard]] constexpr LimiterState state_before(int step) const noexcept {
        LimiterState state{releases[step]};
        copy<held - 1>(needed + step, state.needed);
        copy<averaged - 1>(released + step, state.released);
        copy<spline_knots>(knots + step, state.knots);
        return state;
    }

private:
    template <int Count>
    static constexpr void copy(const float* from, float* to) noexcept {
        for (int i = 0; i < Count; ++i) to[i] = from[i];
    }
};

/// The gain over a segment, as a polynomial in the time from 0 to 1.
struct Spline {
    float constant, linear, square;

    constexpr explicit Spline(const float* knots) noexcept
        : constant{0.5F * (knots[0] + knots[1])},
          linear{knots[1] - knots[0]},
          square{0.5F * (knots[2] - knots[1] - linear)} {}
};

}  // namespace sincline::detail::dynamics
