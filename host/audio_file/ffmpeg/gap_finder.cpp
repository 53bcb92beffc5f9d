#include "host/audio_file/ffmpeg/gap_finder.hpp"

#include <algorithm>

namespace sincline::host {
namespace {

/// How far to look either way.
constexpr double view_seconds = 0.5;
constexpr std::size_t most_frames_in_view = 256;

}  // namespace

void GapFinder::push(TimedFrame timed) {
    const AVFrame& frame = *timed.frame;
    const double seconds = static_cast<double>(frame.nb_samples) / frame.sample_rate;
    if (frame.pts != AV_NOPTS_VALUE) {
        const double lag = static_cast<double>(frame.pts) * unit_ - seconds_;
        if (!lag_) {
            behind_.clear();
            for (Mark& mark : ahead_) mark.lag = lag;
        }
        lag_ = lag;
    }
    ahead_.push_back({seconds_, seconds, lag_.value_or(0)});
    held_.push_back(std::move(timed));
    seconds_ += seconds;
}

std::optional<TimedFrame> GapFinder::pop(bool has_ended) {
    if (held_.empty()) return std::nullopt;
    const bool looks_ahead = stamps_ == Stamps::packets || stamps_ == Stamps::rough;
    if (looks_ahead && !has_ended && held_.size() < most_frames_in_view &&
        ahead_.back().start - ahead_.front().start < view_seconds) {
        return std::nullopt;
    }
    const double gap = gap_before_oldest();
    TimedFrame oldest = std::move(held_.front());
    oldest.gap_seconds = gap;
    held_.pop_front();
    if (gap > 0) behind_.clear();
    behind_.push_back(ahead_.front());
    ahead_.pop_front();
    while (behind_.size() > most_frames_in_view ||
           behind_.back().start - behind_.front().start > view_seconds) {
        behind_.pop_front();
    }
    return oldest;
}

double GapFinder::gap_before_oldest() const {
    if (stamps_ == Stamps::none || behind_.empty()) return 0;
    const Mark &last = behind_.back(), &next = ahead_.front();
    const double step = next.lag - last.lag;
    if (stamps_ == Stamps::exact) return step > unit_ / 2 ? step : 0;

    // Less than most of a packet cannot be a lost one, and stamps may be in milliseconds.
    double least = std::max(0.75 * std::min(last.seconds, next.seconds), 0.004);
    if (step < least) return 0;
    if (stamps_ == Stamps::counted) return held_.front().fault ? step : 0;
    // Recorders stamp their first and last packets loosely.
    constexpr double edge_seconds = 0.1;
    const bool is_at_edge = next.start < edge_seconds || seconds_ - next.start < edge_seconds;
    if ((is_at_edge || stamps_ == Stamps::rough) && !held_.front().fault)
        least = std::max(least, edge_seconds);
    const auto [low, high] = std::ranges::minmax(behind_, {}, &Mark::lag);
    const double after = std::ranges::min(ahead_, {}, &Mark::lag).lag;
    const double wander = high.lag - low.lag;
    return after - high.lag >= std::max(least, wander) ? std::min(step, after - low.lag) : 0;
}

}  // namespace sincline::host
