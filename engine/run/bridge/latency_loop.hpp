// Keeps a reader a fixed time behind a writer on another clock. It deals in times alone.
//
// Small errors are trimmed away through the speed, smoothly enough to leave no sidebands. After a
// stall the reader jumps instead.
#pragma once

#include "engine/run/bridge/clock_tracker.hpp"

namespace sincline::detail {

/// All [audio]. Positions are in seconds of input.
class LatencyLoop {
public:
    static constexpr double most_trim = 0.003;
    static constexpr double most_raised_margin = 0.2;

    struct Config {
        double least_lag = 0;  ///< What the blocks need, with no jitter.
        double margin = 0;
        bool raise_margin = false;
    };

    /// What one pull sees.
    struct Sight {
        double span = 0;     ///< The seconds of output that it wants.
        double written = 0;  ///< The end of the input that has come.
        double writer = 0;   ///< Where the writer's clock is now, going by its last push.
    };

    struct Order {
        double speed = 1;     ///< Of reading, against the nominal rates.
        bool jump = false;    ///< Whether `position` does not follow the last pull.
        double position = 0;  ///< Where this pull begins to read.
        bool muted = true;
    };

    explicit LatencyLoop(const Config& config) noexcept : config_{config} {}

    [[nodiscard]] Order pull(const Sight& sight) noexcept;

    /// As of the last pull.
    [[nodiscard]] double lag() const noexcept { return lag_; }
    [[nodiscard]] double target() const noexcept { return config_.least_lag + config_.margin; }
    [[nodiscard]] double drift() const noexcept { return tracker_.drift(); }
    [[nodiscard]] bool locked() const noexcept;

private:
    /// Returns true if it has raised the margin at the end of a gap.
    bool watch_margin(const Sight& sight, bool starved) noexcept;

    Config config_;
    ClockTracker tracker_;
    double position_ = 0;
    double trim_ = 0;  // the speed, less 1
    double lag_ = 0;
    double watched_ = 0;  // seconds in which both sides have run
    int pushes_ = 0;      // of those seen, up to enough
    double last_written_ = 0;
    double worst_need_ = 0;  // of margin, since it was last ample
    bool gap_ = false;       // whether the input ran dry in that time
};

}  // namespace sincline::detail
