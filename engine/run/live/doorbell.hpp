// How a worker waits for the audio thread.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "engine/core/os/semaphore.hpp"
#include "engine/core/os/wait.hpp"

namespace sincline::detail {

/// Whatever its mode, a waiter that hears nothing for a while sleeps until it is rung.
class Doorbell {
public:
    enum class WaitMode : std::uint8_t {
        sleep,
        /// Audio comes at a steady beat, so it gets up just before the next ring is due. A core
        /// that has slept takes several times as long over a launch.
        wake_early,
        poll,
    };

    explicit Doorbell(WaitMode mode) : mode_{mode} {}

    /// [audio] Never waits, and enters the kernel only to rouse a sleeper.
    void ring() noexcept { rings_.signal(); }

    /// [worker] Returns once it has been rung. `get_ready` is called on waking early.
    template <class GetReady>
    void wait(GetReady get_ready) {
        using namespace std::chrono_literals;
        constexpr auto lead = 300us, longest_beat = 100'000us;
        // Offline, the next chunk follows within microseconds.
        auto poll_until = Clock::now() + (mode_ == WaitMode::poll ? 25'000us : 20us);
        bool rung = false;
        if (mode_ == WaitMode::wake_early && beat_ < longest_beat) {
            const auto due = burst_start_ + beat_;
            const auto nap = duration_cast<std::chrono::microseconds>(due - lead - Clock::now());
            if (nap > 0us) {
                rung = rings_.take_within(nap);
                if (!rung) get_ready();
            }
            poll_until = std::max(poll_until, due + lead);
        }
        while (!rung) {
            rung = Clock::now() < poll_until ? rings_.try_take() : rings_.take();
        }
        const auto now = Clock::now();
        // Engines on one audio thread ring one after another, and the beat is that of the first.
        if (now - std::exchange(last_ring_, now) > lead) {
            beat_ = now - std::exchange(burst_start_, now);
        }
    }

private:
    os::Semaphore rings_;
    WaitMode mode_;
    Clock::time_point last_ring_;
    Clock::time_point burst_start_;
    Clock::duration beat_ = Clock::duration::max();
};

}  // namespace sincline::detail
