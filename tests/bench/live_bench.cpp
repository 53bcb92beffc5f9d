// The engine under paced 64-frame blocks, with one block of buffering: from 44.1 to 48 kHz at
// `high`, through a full matrix of one-second responses, through amps, or through a desk's strips.
// Unpaced runs would keep every cache and clock hot, and flatter it.
#include <benchmark/benchmark.h>
#include <sincline/clock_bridge.hpp>
#include <sincline/resampler.hpp>

#include <array>
#include <chrono>
#include <thread>
#include <utility>

#include "tests/bench/matrix.hpp"
#include "tests/bench/paced.hpp"
#include "tests/bench/ways.hpp"
#include "tests/support/amp_models.hpp"

namespace sincline::bench {
namespace {

constexpr ResampleSpec spec{44'100, 48'000};
constexpr Frames block = 64;
constexpr std::chrono::nanoseconds period{block * 1'000'000'000 / spec.in_rate};

void paced(benchmark::State& state, const EngineConfig& config, bool idle) {
    Engine engine{{Processor::resampler(spec)}, config};
    auto input = test::noise(config.channels, block);
    test::Audio<float> output{config.channels, 2 * block};
    bool first = true;
    const auto call = [&] {
        if (std::exchange(first, false) || !idle)
            benchmark::DoNotOptimize(engine.process(planes(input), planes(output)));
    };
    run_paced(state, engine, call, [&] { return engine.stats(); }, period);
}

/// At 48 kHz. Each engine has a processor of its own, and an equal share of the channels.
template <class Make>
void heavy(benchmark::State& state, int engine_count, Submit submit, Make make,
           bool constant_block = true) try {
    const auto channels = static_cast<int>(state.range(0) / engine_count);
    // The GPU is opened first, so that nothing large is made in vain.
    static_cast<void>(Resampler{spec, {.backend = Backend::cuda}});
    std::vector<Engine> engines;
    while (std::ssize(engines) < engine_count) {
        engines.push_back({{make(channels)},
                           {.channels = channels,
                            .block_frames = block,
                            .constant_block = constant_block,
                            .backend = Backend::cuda,
                            .rescue_budget = 0.5 / engine_count}});
    }
    auto input = test::noise(channels, block);
    test::Audio<float> output{channels, block};
    const auto call = [&] {
        for (Engine& engine : engines)
            benchmark::DoNotOptimize(engine.process(planes(input), planes(output), submit));
        for (Engine& engine : engines) engine.submit();
    };
    const auto all_stats = [&] {
        EngineStats sum{.round_trips = engines.back().stats().round_trips};
        for (const Engine& engine : engines) {
            const EngineStats each = engine.stats();
            sum.on_time_chunks += each.on_time_chunks;
            sum.rescued_chunks += each.rescued_chunks;
            sum.lost_chunks += each.lost_chunks;
        }
        return sum;
    };
    run_paced(state, engines.back(), call, all_stats,
              std::chrono::nanoseconds{std::chrono::seconds{block}} / 48'000);
} catch (const Error& error) {
    state.SkipWithError(error.what());
}

void convolved(benchmark::State& state) {
    heavy(state, 1, Submit::now,
          [](int channels) { return Processor::convolver(full_matrix(channels, 48'000)); });
}

void amplified(benchmark::State& state, const std::string& text, int models, Submit submit) {
    heavy(state, models, submit, [&](int) { return Processor::amp(AmpModel::parse(text)); });
}

/// Each stereo pair has four filters, a compressor and a limiter, all at work. Each engine has
/// settings of its own. Many take most of a block to go through, so they get two of buffering.
void strips(benchmark::State& state, int engine_count) {
    constexpr std::int64_t rate = 48'000;
    float hz = 200;
    heavy(
        state, engine_count, engine_count > 1 ? Submit::later : Submit::now,
        [&](int) {
            hz += 0.1F;
            return Processor::series(std::array{
                Processor::filter(rate, {FilterKind::highpass, hz / 3}),
                Processor::filter(rate, {FilterKind::lowshelf, hz, 0.7F, 3}),
                Processor::filter(rate, {FilterKind::peak, 10 * hz, 1.4F, -4}),
                Processor::filter(rate, {FilterKind::highshelf, 40 * hz, 0.7F, 2}),
                Processor::compressor(rate, 2, {-18, 3}), Processor::limiter(rate, 2, {-16})});
        },
        engine_count == 1);
}

/// The same blocks go out, and come in from a 48 kHz clock that is 300 ppm fast.
void bridged(benchmark::State& state, const EngineConfig& config) {
    ClockBridge bridge{{spec.out_rate, spec.in_rate},
                       {.in_block_frames = block,
                        .out_block_frames = block,
                        .constant_block = true,
                        .raise_margin = true,
                        .backend = config.backend,
                        .resident_kernel = config.resident_kernel}};
    const auto input = test::noise(2, block);
    test::Audio<float> output{2, block};
    const std::jthread microphone{[&](const std::stop_token& stop) {
        constexpr std::chrono::nanoseconds beat{block * 999'700'000 / spec.out_rate};
        for (auto due = Clock::now(); !stop.stop_requested();) {
            std::this_thread::sleep_until(due += beat);
            benchmark::DoNotOptimize(bridge.push(input.view()));
        }
    }};
    const auto call = [&] { benchmark::DoNotOptimize(bridge.pull(output.view())); };
    run_paced(state, bridge, call, [&] { return bridge.stats().engine; }, period);
    const BridgeStats stats = bridge.stats();
    state.counters["drift_ppm"] = stats.drift_ppm;
    state.counters["latency_ms"] = 1'000 * stats.latency_seconds;
    state.counters["gaps"] = static_cast<double>(stats.underruns + stats.overruns);
}

bool register_all() {
    const auto add = [](const std::string& kind, int channels, int seconds) {
        for (const std::string way :
             {"auto", "cpu", "cuda", "resident", "opencl", "images", "buffers"}) {
            const std::string name = kind + "/" + std::to_string(channels) + "ch/" + way;
            const auto run = [=](benchmark::State& state) {
                on_way(state, way, [&](Location place) {
                    const EngineConfig config{.channels = channels,
                                              .block_frames = block,
                                              .constant_block = true,
                                              .backend = place.backend,
                                              .device = place.device,
                                              .resident_kernel = way == "resident"};
                    kind == "bridged" ? bridged(state, config)
                                      : paced(state, config, kind == "idle");
                });
            };
            benchmark::RegisterBenchmark(name.c_str(), run)
                ->Iterations(std::chrono::seconds{seconds} / period)
                ->UseManualTime()
                ->Unit(benchmark::kMicrosecond);
        }
    };
    add("paced", 2, 10);
    add("paced", 1'024, 10);
    add("bridged", 2, 10);
    add("idle", 2, 5);
    add("soak", 2, 120);
    const auto add_heavy = [](const std::vector<int>& sizes, const char* name, const auto&... run) {
        for (const int channels : sizes) {
            benchmark::RegisterBenchmark(name, run...)
                ->Arg(channels)
                ->Iterations(7'500)
                ->UseManualTime()
                ->Unit(benchmark::kMicrosecond);
        }
    };
    add_heavy({2, 128, 256, 384}, "convolved", convolved);
    add_heavy({1, 4'096, 6'144, 8'192, 12'288}, "amps/standard", amplified, test::nam::standard(),
              1, Submit::now);
    add_heavy({2'048, 4'096}, "amps/64_models/now", amplified, test::nam::standard(), 64,
              Submit::now);
    add_heavy({2'048, 4'096}, "amps/64_models/later", amplified, test::nam::standard(), 64,
              Submit::later);
    add_heavy({2'048, 8'192}, "strips/one_engine", strips, 1);
    add_heavy({2'048}, "strips/64_engines", strips, 64);
    add_heavy({2'048}, "strips/256_engines", strips, 256);
    add_heavy({2'048}, "strips/1024_engines", strips, 1'024);
    add_heavy({4'096}, "amps/a2", amplified, test::nam::a2(8, 12'146), 1, Submit::now);
    return true;
}

[[maybe_unused]] const bool registered = register_all();

}  // namespace
}  // namespace sincline::bench
