// A wait for a device that an InterruptScope can end.
#pragma once

#include <thread>

#include "engine/core/interrupt.hpp"
#include "engine/core/os/wait.hpp"
#include "engine/device/runtime.hpp"

namespace sincline::detail {

/// [control] The device goes on with its work, so use it only where the memory outlives that.
inline void wait_unless_interrupted(const Fence& fence) {
    // A nap ends about 0.2 ms late, which is then under 1% of the wait.
    constexpr std::chrono::milliseconds spin{20};
    if (const InterruptScope* scope = interrupt_scope(); scope != nullptr && scope->asks_here()) {
        for (const auto start = Clock::now(); !fence.passed();) {
            check_interrupt();
            Clock::now() - start < spin ? std::this_thread::yield()
                                        : os::sleep_for(std::chrono::microseconds{100});
        }
    }
    fence.wait();
}

}  // namespace sincline::detail
