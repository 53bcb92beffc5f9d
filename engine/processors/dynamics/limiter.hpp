// The limiter's envelope, which takes one step for each segment of about a third of a millisecond.
//
// A step takes the true peak of the segment that lies `lead` ahead. The reduction that this needs
// is held, released and averaged in dB, and gives a knot. The gain is a quadratic B-spline through
// the knots. Each average is over steps that all hold the peak, so it is never too little.
#pragma once

#include <cmath>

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
    double first = 0, second = 0;  ///< Reductions in dB.

    [[nodiscard]] static constexpr float share(const Job& job, Frames frame, int segment) noexcept {
        const float steps = job.parameter(1, frame) * (job.rate * 0.5e-3F / segment);
        return 1 / std::fmax(steps + 0.5F, 1.0F);
    }

    constexpr float step(double needed, double share) noexcept {
        const auto follow = [&](double value, double target) {
            const double next = value * (1 - share) + share * (target - release_overshoot_db);
            return next > target ? next : target;
        };
        first = follow(first, needed);
        second = follow(second, first);
        return static_cast<float>(second);
    }
};

/// With the latest last. It has taken the step of every segment that begins before its frame.
struct LimiterState {
    LimiterRelease release;
    float needed[held - 1]{};
    float released[averaged - 1]{};
    float knots[spline_knots]{1, 1, 1};
};

/// In dB. It errs high by more than all later rounding, so no sample has to be clipped.
[[nodiscard]] constexpr float needed_reduction(float peak, float ceiling_db) noexcept {
    const float over = std::log2(std::fmax(peak, 1e-10F)) * db_per_octave - ceiling_db;
    return std::fmax(over * 1.000001F + 4e-5F, 0.0F);
}

// These take the first of the values that they read.

[[nodiscard]] constexpr float held_reduction(const float* needed) noexcept {
    float most = needed[0];
    for (int i = 1; i < held; ++i) most = needed[i] > most ? needed[i] : most;
    return most;
}

[[nodiscard]] constexpr float knot_of(const float* released) noexcept {
    float sum = released[0];
    for (int i = 1; i < averaged; ++i) sum += released[i];
    return std::exp2(sum * (-1 / (averaged * db_per_octave)));
}

/// The gain over a segment, as a polynomial in the time from 0 to 1.
struct Spline {
    float constant, linear, square;

    constexpr explicit Spline(const float* knots) noexcept
        : constant{0.5F * (knots[0] + knots[1])},
          linear{knots[1] - knots[0]},
          square{0.5F * (knots[2] - knots[1] - linear)} {}
};

}  // namespace sincline::detail::dynamics
