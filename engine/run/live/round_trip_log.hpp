// A histogram of round-trip times that one thread writes and any thread reads.
#pragma once

#include <sincline/engine.hpp>

#include <array>
#include <atomic>
#include <cstdint>

namespace sincline::detail {

/// A count with one writer, which therefore needs no locked instruction.
class Counter {
public:
    void set(std::int64_t value) noexcept { value_.store(value, std::memory_order_relaxed); }
    void add(std::int64_t amount = 1) noexcept { set(get() + amount); }
    [[nodiscard]] std::int64_t get() const noexcept {
        return value_.load(std::memory_order_relaxed);
    }

private:
    std::atomic<std::int64_t> value_{0};
};

class RoundTripLog {
public:
    /// [audio]
    void record(std::int64_t nanoseconds) noexcept;

    /// [any]
    [[nodiscard]] RoundTrips summary() const noexcept;

private:
    // 64 steps an octave are 1.6% apart. The last bucket, at about a minute, takes all above.
    static constexpr int steps = 64;
    static constexpr int buckets = steps * 31;

    std::array<Counter, buckets> counts_;
    Counter longest_;
};

}  // namespace sincline::detail
