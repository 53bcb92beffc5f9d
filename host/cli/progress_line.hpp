// One refreshing line on standard error, shown only on a terminal and only for long work.
#pragma once

#include <sincline/audio_view.hpp>

#include <chrono>
#include <optional>
#include <string>

namespace sincline::host {

class ProgressLine {
public:
    ProgressLine(std::int64_t rate, std::optional<Frames> total);

    /// Wipes the line, so that what follows starts clean.
    ~ProgressLine();
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;

    void update(Frames done);

private:
    using Clock = std::chrono::steady_clock;

    [[nodiscard]] std::string text(Frames done, double elapsed_seconds) const;

    std::int64_t rate_;
    Frames total_;  // 0 if unknown.
    bool on_terminal_;
    Clock::time_point start_;
    Clock::time_point next_draw_;
    std::string blank_;  // Spaces that cover what was drawn.
};

}  // namespace sincline::host
