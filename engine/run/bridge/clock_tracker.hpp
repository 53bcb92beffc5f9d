// Follows how far the input's clock has got, as the output's clock sees it.
//
// That is a straight line under the callbacks' jitter. A Kalman filter fits it quickly at first,
// and ever more calmly. A stall moves the line but does not tilt it, so it is treated apart.
#pragma once

namespace sincline::detail {

/// All [audio]. Positions are in seconds of input, and spans in seconds of output.
class ClockTracker {
public:
    void advance(double span) noexcept;

    /// Returns true if the line has jumped, or this is the first sight of it.
    bool observe(double position) noexcept;

    [[nodiscard]] double position() const noexcept { return position_; }
    [[nodiscard]] double drift() const noexcept { return drift_; }

    // Standard deviations.
    [[nodiscard]] double jitter() const noexcept;
    [[nodiscard]] double position_doubt() const noexcept;
    [[nodiscard]] double drift_doubt() const noexcept;

private:
    void reseat(double position) noexcept;

    double position_ = 0, drift_ = 0;
    double position_variance_ = 0, covariance_ = 0, drift_variance_ = 3e-4 * 3e-4;
    double noise_ = 1e-3 * 1e-3;  // the variance of one observation
    double bias_ = 0;             // the mean of the latest surprises
    double span_ = 0;             // since the last observation
    double observations_ = 0;
};

}  // namespace sincline::detail
