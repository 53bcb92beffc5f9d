// Calls a live stream at a sound card's pace, and reports how it kept up.
#pragma once

#include <benchmark/benchmark.h>
#include <sincline/engine.hpp>

#include <chrono>
#include <ctime>
#include <string>
#include <thread>

namespace sincline::bench {

using Clock = std::chrono::steady_clock;

inline double cpu_seconds(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

/// What every thread but this one has used.
inline double worker_seconds() {
    return cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
}

/// Stands in for a sound card.
class Metronome {
public:
    explicit Metronome(std::chrono::nanoseconds beat) : beat_{beat} {}

    /// Returns when the next block is due. A card's clock does not slip, but neither does it call
    /// twice at once: a host that is that late has had a dropout of its own, and starts again.
    Clock::time_point wait() {
        due_ += beat_;
        std::this_thread::sleep_until(due_ - beat_ / 4);
        while (Clock::now() < due_) continue;
        const auto now = Clock::now();
        if (now > due_ + beat_ / 2) due_ = now;
        return now;
    }

private:
    std::chrono::nanoseconds beat_;
    Clock::time_point due_ = Clock::now();
};

/// Times call() on each beat, and reports what stats() then gives.
template <class Stream, class Call, class Stats>
void run_paced(benchmark::State& state, const Stream& stream, Call call, Stats get_stats,
               std::chrono::nanoseconds beat) {
    const double worker_before = worker_seconds();
    const auto start = Clock::now();
    for (Metronome metronome{beat}; state.KeepRunning();) {
        const auto called = metronome.wait();
        call();
        state.SetIterationTime(std::chrono::duration<double>{Clock::now() - called}.count());
    }
    state.counters["worker_cpu_%"] = 100 * (worker_seconds() - worker_before) /
                                     std::chrono::duration<double>{Clock::now() - start}.count();
    const EngineStats stats = get_stats();
    const auto chunks = stats.on_time_chunks + stats.rescued_chunks + stats.lost_chunks;
    state.counters["on_time_%"] =
        100 * static_cast<double>(stats.on_time_chunks) / static_cast<double>(chunks);
    state.counters["rescued"] = static_cast<double>(stats.rescued_chunks);
    state.counters["lost"] = static_cast<double>(stats.lost_chunks);
    state.counters["p50_us"] = stats.round_trips.median_us;
    state.counters["p999_us"] = stats.round_trips.p999_us;
    state.counters["max_us"] = stats.round_trips.max_us;
    state.SetLabel(std::string{name(stream.backend())} +
                   (stream.guarantee() == Guarantee::exact ? ", exact" : ", fade"));
}

}  // namespace sincline::bench
