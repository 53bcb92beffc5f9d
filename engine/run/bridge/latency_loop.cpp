#include "engine/run/bridge/latency_loop.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace sincline::detail {
namespace {

// Devices start in bursts, so the sound waits until the line can be trusted.
constexpr double warm_up_seconds = 0.25;
constexpr int warm_up_pushes = 4;
// A critically damped pair. With the tracker, jitter falls off by 18 dB an octave.
constexpr double closing_seconds = 1, smoothing_seconds = closing_seconds / 4;
// Trimming this much away takes about ten seconds. More is dropped.
constexpr double most_excess = 0.02;
// Input that is later than this has stalled, which no sensible margin would cover.
constexpr double longest_hiccup = 0.1;

}  // namespace

LatencyLoop::Order LatencyLoop::pull(const Sight& sight) noexcept {
    const bool fresh = std::exchange(last_written_, sight.written) != sight.written;
    if (fresh) pushes_ = std::min(pushes_ + 1, warm_up_pushes);
    if (pushes_ == 0) return {};
    const bool starved = position_ + sight.span > sight.written;
    // A stalled writer's last push says nothing new of its clock.
    if (fresh || !starved) {
        if (tracker_.observe(sight.writer)) worst_need_ = 0;
        watched_ += sight.span;
    }

    Order order{.muted = watched_ < warm_up_seconds || pushes_ < warm_up_pushes};
    if (config_.raise_margin && order.muted) {
        config_.margin =
            std::max(config_.margin, std::min(3 * tracker_.jitter(), most_raised_margin));
    }
    const bool raised = config_.raise_margin && !order.muted && watch_margin(sight, starved);
    const double excess = tracker_.position() - position_ - target();
    const double doubt = tracker_.position_doubt();
    order.jump = order.muted || raised || excess > most_excess + 4 * doubt ||
                 (starved && excess < -(0.0005 + 2 * doubt));
    if (order.jump) position_ += excess;
    order.position = position_;
    lag_ = tracker_.position() - position_;

    const double closing = (lag_ - target()) / std::max(closing_seconds, 4 * sight.span);
    const double wanted = std::clamp(tracker_.drift() + closing, -most_trim, most_trim);
    trim_ += (wanted - trim_) * std::min(sight.span / smoothing_seconds, 1.0);
    order.speed = 1 + trim_;
    position_ += order.speed * sight.span;
    tracker_.advance(sight.span);
    return order;
}

bool LatencyLoop::watch_margin(const Sight& sight, bool starved) noexcept {
    const double need = tracker_.position() - config_.least_lag + sight.span - sight.written;
    // A near miss counts too, so that the margin can grow before anything is heard.
    if (need > 0.8 * config_.margin) {
        worst_need_ = std::max(worst_need_, need);
        gap_ = gap_ || starved;
        return false;
    }
    const double worst = std::exchange(worst_need_, 0);
    const bool gap = std::exchange(gap_, false);
    const double margin = std::min(1.5 * worst, most_raised_margin);
    if (worst > longest_hiccup || margin <= config_.margin) return false;
    config_.margin = margin;
    return gap;
}

bool LatencyLoop::locked() const noexcept {
    return watched_ > warm_up_seconds && tracker_.drift_doubt() < 20e-6 &&
           std::abs(lag_ - target()) < 0.0002 + tracker_.jitter() / 4;
}

}  // namespace sincline::detail
