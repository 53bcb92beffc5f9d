// Finds the late chunks that other work on the device is to blame for.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "engine/core/os/wait.hpp"
#include "engine/run/live/round_trip_log.hpp"

namespace sincline::detail {

/// A chunk is late before its step has ended, so the cause is known only afterwards. All [audio].
class ContentionCount {
public:
    /// `total` must outlive it.
    ContentionCount(Counter& total, Seconds block) noexcept : total_{&total}, block_{block} {}

    void chunk_was_late() noexcept { ++late_; }

    /// `wait` is the step's share of Queue::contended_ns().
    void step_ended(std::chrono::nanoseconds wait) noexcept {
        const std::int64_t late = std::exchange(late_, 0);
        const double blocks = wait / block_;
        // A shorter wait would have been in time, so the host was slow. It may have been slow as
        // well, so a wait accounts for no more chunks than it lasted.
        if (blocks > 0.75)
            total_->add(std::min(late, static_cast<std::int64_t>(std::ceil(blocks))));
    }

private:
    Counter* total_;
    Seconds block_;
    std::int64_t late_ = 0;
};

}  // namespace sincline::detail
