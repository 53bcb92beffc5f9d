// One thread, 64-frame blocks, interleaved float32. Each row also gives that contender's junk and
// the most that its output trailed its input, so that speed is read beside quality.
#include <benchmark/benchmark.h>
#include <hwy/targets.h>

#include <map>
#include <vector>

#include "tests/bench/contenders.hpp"
#include "tests/bench/given_loads.hpp"
#include "tests/support/reference.hpp"

namespace sincline::bench {
namespace {

using test::Audio;

constexpr Frames block = 64;
constexpr Frames room = 16'384;

std::string rates(const ResampleSpec& spec) {
    return std::to_string(spec.in_rate) + ":" + std::to_string(spec.out_rate);
}

double junk_db(const Contender& contender, const ResampleSpec& spec) {
    const auto resample = [&](const Audio<double>& input) {
        const Push push = contender.open(spec, input.channels);
        const std::vector<float> narrow(input.samples.begin(), input.samples.end());
        Audio<float> output{input.channels, test::output_length(spec, input.frames()) + room};
        Frames produced = 0;
        for (Frames at = 0; at + block <= input.frames(); at += block) {
            produced += push(&narrow[at * input.channels], block, &output.at(produced), room);
        }
        Audio<double> wide{input.channels, produced};
        std::copy_n(output.samples.begin(), wide.samples.size(), wide.samples.begin());
        return wide;
    };
    return test::grade(spec, 8'000, resample).junk_db;
}

struct Load {
    std::string name;
    int channels = 1;
    float level = 1;
    std::int64_t instruction_set = 0;  ///< A Highway target for Sincline, or 0 for the best.
    Frames frames = block;
    bool graded = true;
};

void stream(benchmark::State& state, const Contender& contender, const ResampleSpec& spec,
            const Load& load) {
    hwy::SetSupportedTargetsForTest(load.instruction_set);
    const int channels = load.channels;
    const Push push = contender.open(spec, channels);
    const Frames cycle = std::max<Frames>(64 * block / load.frames, 1) * load.frames;
    const Frames ample = 4 * room + test::output_length(spec, load.frames);
    Audio<float> input = test::noise(channels, cycle), output{channels, ample};
    for (float& sample : input.samples) sample *= load.level;
    Frames consumed = 0, produced = 0, most_behind = 0;
    for (Frames at = 0; state.KeepRunning(); at = at + load.frames < cycle ? at + load.frames : 0) {
        produced += push(&input.at(at), load.frames, output.samples.data(), ample);
        consumed += load.frames;
        most_behind = std::max(most_behind, consumed * spec.out_rate - produced * spec.in_rate);
        benchmark::ClobberMemory();
    }
    state.SetItemsProcessed(consumed * channels);
    state.counters["delay_ms"] =
        1e3 * static_cast<double>(most_behind) / static_cast<double>(spec.in_rate * spec.out_rate);
    if (!load.graded) return;
    static std::map<std::string, double> graded;
    const std::string key = contender.name + rates(spec);
    if (!graded.contains(key)) graded[key] = junk_db(contender, spec);
    state.counters["junk_dB"] = graded[key];
}

void add_given(const std::string& name, std::istream& fields) {
    ResampleSpec spec;
    Load load{.name = name, .graded = false};
    bool avx2 = false, delayed = false;
    std::size_t peers = 0;
    fields >> spec.in_rate >> spec.out_rate >> load.channels >> load.frames >> avx2 >> peers >>
        delayed;
    if (avx2 && (hwy::SupportedTargets() & HWY_AVX2) == 0) return;
    load.instruction_set = avx2 ? HWY_AVX2 : 0;
    std::vector<Contender> chosen = contenders();
    chosen.resize(1 + peers);
    if (delayed) chosen[0] = at_soxrs_delay();
    for (const Contender& contender : chosen) {
        benchmark::RegisterBenchmark((name + "/" + contender.name).c_str(), stream, contender, spec,
                                     load);
    }
}

bool register_all() {
    if (add_given_loads(add_given)) return true;
    const auto add = [](const Load& load, const ResampleSpec& spec) {
        for (const Contender& contender : contenders()) {
            const std::string name = load.name + "/" + rates(spec) + "/" + contender.name;
            benchmark::RegisterBenchmark(name.c_str(), stream, contender, spec, load);
        }
    };
    const ResampleSpec pairs[] = {
        {44'100, 48'000}, {48'000, 44'100}, {48'000, 16'000}, {44'100, 16'000}, {16'000, 12'347}};
    for (const ResampleSpec& spec : pairs) add({"mono"}, spec);
    add({"mono"}, {8'000, 16'000});
    for (const ResampleSpec& spec : pairs) add({"eight", 8}, spec);
    if ((hwy::SupportedTargets() & HWY_AVX3) != 0) {
        for (const int i : {0, 2}) add({"eight, AVX2", 8, 1, HWY_AVX2}, pairs[i]);
    }
    add({"denormals", 1, 1e-39F}, pairs[0]);
    return true;
}

[[maybe_unused]] const bool registered = register_all();

}  // namespace
}  // namespace sincline::bench
