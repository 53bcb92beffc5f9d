// Carries parameter changes from any thread to the audio thread. Neither side ever waits.
#pragma once

#include <sincline/parameter.hpp>

#include <array>
#include <atomic>
#include <cstdint>

namespace sincline::detail {

struct TimedChange {
    Frames frame = 0;  ///< On the side that sets the pace.
    Frames glide = 0;  ///< In its stage's frames.
    float value = 0;   ///< In its kernels' unit.
    std::uint16_t stage = 0, parameter = 0;
    std::uint64_t ticket = 0;  ///< Its place in the order of sending, which push() sets.
};

class ChangeQueue {
public:
    /// [any] False if max_waiting_changes have not been retired yet.
    [[nodiscard]] bool push(const TimedChange& change) noexcept {
        if (waiting_.fetch_add(1, std::memory_order_acq_rel) >= max_waiting_changes) {
            retire(1);
            return false;
        }
        // The count leaves no way for the last user of this slot to be unread.
        const std::uint64_t ticket = tail_.fetch_add(1, std::memory_order_acq_rel);
        Slot& slot = slots_[ticket % max_waiting_changes];
        slot.change = change;
        slot.change.ticket = ticket;
        slot.filled.store(ticket + 1, std::memory_order_release);
        return true;
    }

    /// [audio] The next, or null. Copy it before any is retired. One whose sender has been
    /// interrupted holds back those behind it.
    [[nodiscard]] const TimedChange* pop() noexcept {
        const Slot& slot = slots_[head_ % max_waiting_changes];
        if (slot.filled.load(std::memory_order_acquire) != head_ + 1) return nullptr;
        ++head_;
        return &slot.change;
    }

    /// [audio] So many of those that were popped have begun, or been dropped.
    void retire(std::ptrdiff_t count) noexcept {
        waiting_.fetch_sub(count, std::memory_order_acq_rel);
    }

private:
    struct Slot {
        TimedChange change;
        std::atomic<std::uint64_t> filled{0};
    };

    std::array<Slot, max_waiting_changes> slots_;
    std::atomic<std::ptrdiff_t> waiting_{0};
    std::atomic<std::uint64_t> tail_{0};
    std::uint64_t head_ = 0;
};

}  // namespace sincline::detail
