// Stock amp models on one core, as a share of the peak rate of multiply-adds in the same run.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <string>
#include <vector>

#include "engine/amp/cpu_network.hpp"
#include "engine/amp/model.hpp"
#include "engine/core/simd_targets.hpp"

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

/// Speed does not depend on the weights, so these are made up.
std::string wavenet(const std::string& arrays, int weights) {
    std::string text = R"({"version": "0.7.0", "architecture": "WaveNet", "config": {"layers": [)" +
                       arrays + R"(], "head_scale": 1}, "weights": [)";
    for (int i = 1; i < weights; ++i) text += std::to_string(0.1 * std::sin(1.0 * i * i)) + ",";
    return text + "1]}";
}

std::string standard() {
    const std::string both = R"("condition_size": 1, "kernel_size": 3, "activation": "Tanh",
        "dilations": [1, 2, 4, 8, 16, 32, 64, 128, 256, 512]})";
    return wavenet(
        R"({"input_size": 1, "channels": 16, "head_size": 8, "head_bias": false,)" + both +
            R"(,{"input_size": 16, "channels": 8, "head_size": 1, "head_bias": true,)" + both,
        13'802);
}

std::string a2(int channels, int weights) {
    return wavenet(R"({"input_size": 1, "condition_size": 1, "activation": "LeakyReLU",
        "head": {"out_channels": 1, "kernel_size": 16, "bias": true},
        "kernel_sizes": [6,6,6,6,6,6,6, 6,6,6,6,6,6,6, 15,15, 6,6,6,6,6,6,6],
        "dilations": [1,3,7,17,41,101,239, 1,3,7,17,41,101,239, 1,13, 1,3,7,17,41,101,239],
        "channels": )" +
                       std::to_string(channels) + "}",
                   weights);
}

/// Model and peak take short turns, so both meet the same clock speed. Medians leave out the turns
/// that another process interrupted.
void play(benchmark::State& state, const std::string& text) {
    using Clock = std::chrono::steady_clock;
    constexpr int turn = 2048;
    const auto block = static_cast<int>(state.range(0));
    const amp::Model model = amp::parse_model(text);
    const amp::CpuNetwork network{model.program};
    const detail::HostMemory memory{network.state_bytes()};
    network.reset(memory.data());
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
            const float* in = &input[t];
            float* out = &output[t];
            network.process(memory.data(), &in, &out, block);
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

BENCHMARK_CAPTURE(play, standard, standard())->Arg(16)->Arg(64);
BENCHMARK_CAPTURE(play, a2_full, a2(8, 12'146))->Arg(16)->Arg(64);
BENCHMARK_CAPTURE(play, a2_small, a2(3, 1871))->Arg(64);

}  // namespace
}  // namespace sincline::bench
#endif
