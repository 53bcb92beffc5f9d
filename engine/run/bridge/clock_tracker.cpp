#include "engine/run/bridge/clock_tracker.hpp"

#include <algorithm>
#include <cmath>

namespace sincline::detail {
namespace {

// Variance each second. A crystal that is warming up wanders by about 1 ppm in ten seconds.
constexpr double wander = 1e-13;
constexpr double least_jitter = 50e-6;
constexpr double noise_seconds = 2, bias_seconds = 0.1;

}  // namespace

void ClockTracker::advance(double span) noexcept {
    position_ += (1 + drift_) * span;
    position_variance_ += span * (2 * covariance_ + span * drift_variance_);
    covariance_ += span * drift_variance_;
    drift_variance_ += span * wander;
    span_ += span;
}

bool ClockTracker::observe(double position) noexcept {
    const double span = span_;
    span_ = 0;
    if (++observations_ == 1) {
        reseat(position);
        return true;
    }
    // One very late callback must not count for more than a fairly late one.
    const double spread = std::sqrt(position_variance_ + noise_);
    const double surprise = std::clamp(position - position_, -4 * spread, 4 * spread);
    bias_ += (surprise - bias_) * std::min(span / bias_seconds, 0.125);
    if (std::abs(bias_) > 2 * spread) {
        reseat(position);
        return true;
    }

    const double total = position_variance_ + noise_;
    const double gain = position_variance_ / total, drift_gain = covariance_ / total;
    position_ += gain * surprise;
    drift_ += drift_gain * surprise;
    drift_variance_ -= drift_gain * covariance_;
    covariance_ *= 1 - gain;
    position_variance_ *= 1 - gain;

    const double weight = std::max(1 / (observations_ + 2), std::min(span / noise_seconds, 0.02));
    noise_ += (surprise * surprise * (1 - gain) - noise_) * weight;
    noise_ = std::max(noise_, least_jitter * least_jitter);
    return false;
}

void ClockTracker::reseat(double position) noexcept {
    position_ = position;
    position_variance_ = noise_;
    covariance_ = bias_ = 0;
    // In case it was a wrong drift that led away from the line.
    drift_variance_ += 1e-5 * 1e-5;
}

double ClockTracker::jitter() const noexcept {
    return std::sqrt(noise_);
}

double ClockTracker::position_doubt() const noexcept {
    return std::sqrt(position_variance_);
}

double ClockTracker::drift_doubt() const noexcept {
    return std::sqrt(drift_variance_);
}

}  // namespace sincline::detail
