// Waiting for something that usually takes microseconds, but may take for ever.
#pragma once

#include <chrono>
#include <thread>

#include "engine/core/os/threads.hpp"

namespace sincline::detail {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Polls `done` and returns its last answer. It spins at first, because a sleeping thread wakes
/// about 100 us late, and naps later so as not to hold a core.
template <class Done>
bool wait_until(Done done, Clock::duration limit = Clock::duration::max()) {
    using std::chrono::microseconds;
    const auto start = Clock::now();
    while (!done()) {
        const auto waited = Clock::now() - start;
        if (waited > limit) return done();
        if (waited > microseconds{2000}) {
            os::sleep_for(microseconds{100});
        } else if (waited > microseconds{50}) {
            std::this_thread::yield();
        }
    }
    return true;
}

}  // namespace sincline::detail
