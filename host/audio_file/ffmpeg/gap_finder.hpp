// Finds lost audio by the jumps that it leaves in time stamps. Those of a live recording also
// wander back and forth, so a jump counts only if it lasts.
#pragma once

#include "host/audio_file/ffmpeg/demuxer.hpp"

#include <deque>

namespace sincline::host {

struct TimedFrame {
    FfmpegPtr<AVFrame> frame;
    std::optional<std::string> fault{};  ///< That was met just before it.
    double gap_seconds = 0;              ///< Before it.
};

class GapFinder {
public:
    GapFinder() = default;
    GapFinder(Stamps stamps, AVRational time_base) : stamps_{stamps}, unit_{av_q2d(time_base)} {}

    /// It must have a rate.
    void push(TimedFrame timed);

    /// The oldest frame, once enough have come after it or `has_ended`.
    [[nodiscard]] std::optional<TimedFrame> pop(bool has_ended);

private:
    struct Mark {
        double start;  // In the decoded audio.
        double seconds;
        double lag;  // Of that behind the stamp.
    };

    [[nodiscard]] double gap_before_oldest() const;

    Stamps stamps_ = Stamps::none;
    double unit_ = 0;
    std::deque<TimedFrame> held_;
    std::deque<Mark> ahead_;   // Of those.
    std::deque<Mark> behind_;  // Since the last gap.
    double seconds_ = 0;
    std::optional<double> lag_;
};

}  // namespace sincline::host
