#include "host/cli/progress_line.hpp"

#include "host/io/console.hpp"

#include <unistd.h>

#include <algorithm>
#include <iostream>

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

ProgressLine::ProgressLine(std::int64_t rate, std::optional<Frames> total)
    : rate_{rate},
      total_{total.value_or(0)},
      on_terminal_{isatty(STDERR_FILENO) != 0},
      start_{Clock::now()},
      next_draw_{start_ + 500ms} {}

ProgressLine::~ProgressLine() {
    if (!blank_.empty()) std::cerr << '\r' << blank_ << '\r';
}

void ProgressLine::update(Frames done) {
    if (!on_terminal_ || done == 0) return;
    const Clock::time_point now = Clock::now();
    if (now < next_draw_) return;
    next_draw_ = now + 200ms;

    std::string line = text(done, std::chrono::duration<double>(now - start_).count());
    blank_.resize(std::max(blank_.size(), line.size()), ' ');
    line.resize(blank_.size(), ' ');
    std::cerr << '\r' + line;
}

std::string ProgressLine::text(Frames done, double elapsed_seconds) const {
    const double speed = static_cast<double>(done) / static_cast<double>(rate_) / elapsed_seconds;
    const std::string pace = ", " + decimal(speed, speed < 10 ? 1 : 0) + "x real time";
    if (total_ < done) return clock_time(done / rate_) + " done" + pace;

    const double share = static_cast<double>(done) / static_cast<double>(total_);
    const double left = std::min(elapsed_seconds * (1 - share) / share, 1e9);
    return std::to_string(static_cast<int>(100 * share)) + "%  " + clock_time(done / rate_) +
           " of " + clock_time(total_ / rate_) + pace + ", " +
           clock_time(static_cast<std::int64_t>(left) + 1) + " left";
}

}  // namespace sincline::host
