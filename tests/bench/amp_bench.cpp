// Stock amp models: live on one core, beside its peak rate of multiply-adds, and on a long file.
#include <benchmark/benchmark.h>
#include <sincline/batch_amp.hpp>
#include <sincline/engine.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <string>
#include <vector>

#include "engine/core/simd_targets.hpp"
#include "engine/processors/amp/model.hpp"
#include "tests/support/amp_models.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tests/bench/amp_bench.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sincline::bench::HWY_NAMESPACE {

/// Does nothing but independent multiply-adds in registers, and returns how many.
double multiply_adds(float factor) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::ScalableTag<float> d;
    constexpr int chains = 12, rounds = 20'000;
    const auto k = hn::Set(d, factor);
    hn::Vec<decltype(d)> sums[chains];
    for (int i = 0; i < chains; ++i) sums[i] = hn::Set(d, static_cast<float>(i));
    for (int round = 0; round < rounds; ++round) {
        for (auto& sum : sums) sum = hn::MulAdd(sum, k, k);
    }
    auto total = hn::Zero(d);
    for (const auto& sum : sums) total = hn::Add(total, sum);
    benchmark::DoNotOptimize(hn::GetLane(total));
    return static_cast<double>(hn::Lanes(d)) * chains * rounds;
}

}  // namespace sincline::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::bench {

HWY_EXPORT(multiply_adds);

namespace {

namespace amp = detail::amp;

using test::nam::a2;
using test::nam::lstm_stack;
using test::nam::standard;

/// Model and peak take short turns, so both meet the same clock speed. Medians leave out the turns
/// that another process interrupted.
void play(benchmark::State& state, const std::string& text) {
    using Clock = std::chrono::steady_clock;
    constexpr int turn = 2048;
    const auto block = static_cast<int>(state.range(0));
    const amp::Model model = amp::parse_model(text);
    Engine engine{
        {Processor::amp(AmpModel::parse(text))},
        {.channels = 1, .block_frames = block, .backend = Backend::cpu, .direct_on_cpu = true}};
    std::vector<float> input(turn), output(turn);
    for (int t = 0; t < turn; ++t) input[t] = 0.5F * std::sin(0.05F * static_cast<float>(t));

    std::vector<double> frame_rates, peak_rates;
    float factor = 0.5F;
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(factor);
        const auto start = Clock::now();
        const double work = HWY_DYNAMIC_DISPATCH(multiply_adds)(factor);
        const auto middle = Clock::now();
        for (int t = 0; t < turn; t += block) {
            benchmark::DoNotOptimize(
                engine.process(ConstAudioView::interleaved(&input[t], 1, block),
                               AudioView::interleaved(&output[t], 1, block)));
        }
        frame_rates.push_back(turn / std::chrono::duration<double>(Clock::now() - middle).count());
        peak_rates.push_back(work / std::chrono::duration<double>(middle - start).count());
    }
    const auto median = [](std::vector<double>& values) {
        std::ranges::sort(values);
        return values[values.size() / 2];
    };
    const double rate = median(frame_rates), peak = median(peak_rates);
    state.counters["times_real_time"] = rate / model.sample_rate;
    state.counters["peak_per_s"] = peak;
    state.counters["percent_of_peak"] =
        100 * rate * static_cast<double>(model.program.multiply_adds()) / peak;
}

/// Five minutes, from the host's memory and back.
void reamp(benchmark::State& state, const std::string& text, Backend backend) try {
    constexpr int seconds = 300, rate = 48'000;
    std::vector<float> input(std::size_t{seconds} * rate);
    for (float phase = 0; float& sample : input) sample = 0.5F * std::sin(phase += 0.05F);
    const BatchAmp amp{{.backend = backend, .threads = 1}};
    const AmpClip clips[] = {
        {{.data = input.data(), .frames = std::ssize(input)}, AmpModel::parse(text), rate}};
    if (backend != Backend::cpu) amp.run(clips)[0].wait();
    for ([[maybe_unused]] auto iteration : state) amp.run(clips)[0].wait();
    state.counters["times_real_time"] = {seconds, benchmark::Counter::kIsIterationInvariantRate};
} catch (const BackendError& error) {
    state.SkipWithError(error.what());
}

BENCHMARK_CAPTURE(reamp, standard_cpu, standard(), Backend::cpu)->UseRealTime();
BENCHMARK_CAPTURE(reamp, lstm_2x16_cpu, lstm_stack(2, 16), Backend::cpu)->UseRealTime();
BENCHMARK_CAPTURE(reamp, standard_cuda, standard(), Backend::cuda)->UseRealTime();
BENCHMARK_CAPTURE(reamp, a2_full_cuda, a2(8, 12'146), Backend::cuda)->UseRealTime();
BENCHMARK_CAPTURE(play, standard, standard())->Arg(16)->Arg(64);
BENCHMARK_CAPTURE(play, a2_full, a2(8, 12'146))->Arg(16)->Arg(64);
BENCHMARK_CAPTURE(play, a2_small, a2(3, 1871))->Arg(64);
BENCHMARK_CAPTURE(play, lstm_1x8, lstm_stack(1, 8))->Arg(64);
BENCHMARK_CAPTURE(play, lstm_1x16, lstm_stack(1, 16))->Arg(64);
BENCHMARK_CAPTURE(play, lstm_1x24, lstm_stack(1, 24))->Arg(64);
BENCHMARK_CAPTURE(play, lstm_1x40, lstm_stack(1, 40))->Arg(64);
BENCHMARK_CAPTURE(play, lstm_2x8, lstm_stack(2, 8))->Arg(64);
BENCHMARK_CAPTURE(play, lstm_2x16, lstm_stack(2, 16))->Arg(64);
BENCHMARK_CAPTURE(play, lstm_2x40, lstm_stack(2, 40))->Arg(64);

}  // namespace
}  // namespace sincline::bench
#endif
