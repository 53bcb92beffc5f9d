// The engine under paced 64-frame blocks, 44.1 to 48 kHz at `high`, with one block of buffering.
// Unpaced runs would keep every cache and clock hot, and flatter it.
#include <benchmark/benchmark.h>
#include <sincline/engine.hpp>

#include <chrono>
#include <ctime>
#include <thread>

#include "tests/support/audio.hpp"

namespace sincline::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr ResampleSpec spec{44'100, 48'000};
constexpr Frames block = 64;
constexpr std::chrono::nanoseconds period{block * 1'000'000'000 / spec.in_rate};

double cpu_seconds(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

/// What every thread but this one has used.
double worker_seconds() {
    return cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
}

void report(benchmark::State& state, const Engine& engine) {
    const EngineStats stats = engine.stats();
    const auto chunks = stats.on_time_chunks + stats.rescued_chunks + stats.lost_chunks;
    state.counters["on_time_%"] =
        100 * static_cast<double>(stats.on_time_chunks) / static_cast<double>(chunks);
    state.counters["rescued"] = static_cast<double>(stats.rescued_chunks);
    state.counters["lost"] = static_cast<double>(stats.lost_chunks);
    state.counters["p50_us"] = stats.round_trips.median_us;
    state.counters["p999_us"] = stats.round_trips.p999_us;
    state.counters["max_us"] = stats.round_trips.max_us;
    state.SetLabel(std::string{name(engine.backend())} +
                   (engine.guarantee() == Guarantee::exact ? ", exact" : ", fade"));
}

void paced(benchmark::State& state, const EngineConfig& config, bool idle) try {
    Engine engine{{Processor::resampler(spec)}, config};
    const auto input = test::noise(config.channels, block);
    test::Audio<float> output{config.channels, 2 * block};
    const auto in = ConstAudioView::strided(input.samples.data(), config.channels, block, block, 1);
    const auto out =
        AudioView::strided(output.samples.data(), config.channels, 2 * block, 2 * block, 1);

    const double worker_before = worker_seconds();
    const auto start = Clock::now();
    auto due = start;
    for (bool first = true; state.KeepRunning(); first = false) {
        // A sound card's clock does not slip, but neither does it call twice at once: a host
        // that is a whole period late has had a dropout of its own, and starts again.
        due += period;
        std::this_thread::sleep_until(due - period / 4);
        while (Clock::now() < due) continue;
        const auto called = Clock::now();
        if (called > due + period / 2) due = called;
        if (first || !idle) benchmark::DoNotOptimize(engine.process(in, out));
        state.SetIterationTime(std::chrono::duration<double>{Clock::now() - called}.count());
    }
    state.counters["worker_cpu_%"] = 100 * (worker_seconds() - worker_before) /
                                     std::chrono::duration<double>{Clock::now() - start}.count();
    report(state, engine);
} catch (const BackendError& error) {
    state.SkipWithError(error.what());
}

bool register_all() {
    const auto add = [](const std::string& kind, int channels, int seconds) {
        for (const std::string way : {"auto", "cpu", "cuda", "resident"}) {
            const EngineConfig config{.channels = channels,
                                      .block_frames = block,
                                      .constant_block = true,
                                      .backend = way == "auto"  ? Backend::automatic
                                                 : way == "cpu" ? Backend::cpu
                                                                : Backend::cuda,
                                      .resident_kernel = way == "resident"};
            const std::string name = kind + "/" + std::to_string(channels) + "ch/" + way;
            benchmark::RegisterBenchmark(name.c_str(), paced, config, kind == "idle")
                ->Iterations(std::chrono::seconds{seconds} / period)
                ->UseManualTime()
                ->Unit(benchmark::kMicrosecond);
        }
    };
    add("paced", 2, 10);
    add("paced", 1'024, 10);
    add("idle", 2, 5);
    add("soak", 2, 120);
    return true;
}

[[maybe_unused]] const bool registered = register_all();

}  // namespace
}  // namespace sincline::bench
