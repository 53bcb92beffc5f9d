// One refreshing line on standard error, shown only on a terminal and only for long work.
#pragma once

#include <sincline/audio_view.hpp>

#include <chrono>
#include <string>

namespace sincline::host {

class ProgressLine {
public:
    explicit ProgressLine(std::chrono::milliseconds period = std::chrono::milliseconds{200});

    /// Wipes the line, so that what follows starts clean.
    ~ProgressLine();
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;

    /// When it is time to draw, shows `text(seconds since the start)`. One thread at a time.
    template <class Text>
    void update(const Text& text) {
        if (!on_terminal_) return;
        const Clock::time_point now = Clock::now();
        if (now >= next_draw_) draw(text(std::chrono::duration<double>(now - start_).count()));
    }

private:
    using Clock = std::chrono::steady_clock;

    void draw(const std::string& text);

    std::chrono::milliseconds period_;
    bool on_terminal_;
    Clock::time_point start_;
    Clock::time_point next_draw_;
};

/// Such as "3:07 left", after a share of the work that is above 0.
[[nodiscard]] std::string time_left(double share, double elapsed_seconds);

/// The line for one file. `total` is 0 if it is unknown.
[[nodiscard]] std::string audio_progress(Frames done, Frames total, std::int64_t rate,
                                         double elapsed_seconds);

}  // namespace sincline::host
