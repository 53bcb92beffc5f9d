#include "host/cli/progress_line.hpp"

#include "host/io/console.hpp"

#include <algorithm>

namespace sincline::host {
namespace {

using namespace std::chrono_literals;

/// Such as "3:07" or "1:03:07".
std::string clock_time(std::int64_t seconds) {
    const auto padded = [](std::int64_t n) { return (n < 10 ? ":0" : ":") + std::to_string(n); };
    if (seconds < 3600) return std::to_string(seconds / 60) + padded(seconds % 60);
    return std::to_string(seconds / 3600) + padded(seconds / 60 % 60) + padded(seconds % 60);
}

}  // namespace

ProgressLine::ProgressLine(std::chrono::milliseconds period)
    : period_{period},
      on_terminal_{reports_to_terminal()},
      start_{Clock::now()},
      next_draw_{start_ + 500ms} {}

ProgressLine::~ProgressLine() {
    show_status("");
}

void ProgressLine::draw(const std::string& text) {
    next_draw_ = Clock::now() + period_;
    show_status(text);
}

std::string time_left(double share, double elapsed_seconds) {
    const double left = std::min(elapsed_seconds * (1 - share) / share, 1e9);
    return clock_time(static_cast<std::int64_t>(left) + 1) + " left";
}

std::string audio_progress(Frames done, Frames total, std::int64_t rate, double elapsed_seconds) {
    if (done == 0) return "";
    const double speed = static_cast<double>(done) / static_cast<double>(rate) / elapsed_seconds;
    const std::string pace = ", " + decimal(speed, speed < 10 ? 1 : 0) + "x real time";
    if (total < done) return clock_time(done / rate) + " done" + pace;

    const double share = static_cast<double>(done) / static_cast<double>(total);
    return std::to_string(static_cast<int>(100 * share)) + "%  " + clock_time(done / rate) +
           " of " + clock_time(total / rate) + pace + ", " + time_left(share, elapsed_seconds);
}

}  // namespace sincline::host
