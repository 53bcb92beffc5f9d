// One thread, whole interleaved clips, `high` beside soxr HQ. Each call pays for its set-up and
// for its output's memory. Each row also gives that contender's junk.
#include <benchmark/benchmark.h>
#include <hwy/targets.h>
#include <soxr.h>
#include <sincline/batch.hpp>

#include <map>
#include <stdexcept>

#include "tests/bench/given_loads.hpp"
#include "tests/support/reference.hpp"

namespace sincline::bench {
namespace {

using test::Audio;

/// Gives interleaved samples of the input's type, which is float32 or int16.
using Convert = std::shared_ptr<void> (*)(const ArrayView& input, Rates rates);

std::shared_ptr<void> with_sincline(const ArrayView& input, Rates rates) {
    const BatchResampler resampler{{.backend = Backend::cpu, .threads = 1}};
    const Clip clip{input, rates};
    const auto result =
        std::make_shared<Array>(resampler.run({&clip, 1}, {.interleaved = true})[0]);
    return {result, result->host_data()};
}

std::shared_ptr<void> with_soxr(const ArrayView& input, Rates rates) {
    const auto frames = static_cast<std::size_t>(output_frames(rates, input.frames));
    const std::shared_ptr<void> output{std::malloc(frames * input.rows * sample_bytes(input.type)),
                                       std::free};
    const soxr_datatype_t type = input.type == SampleType::int16 ? SOXR_INT16_I : SOXR_FLOAT32_I;
    soxr_io_spec_t io = soxr_io_spec(type, type);
    io.flags |= SOXR_NO_DITHER;
    const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
    const soxr_runtime_spec_t one_thread = soxr_runtime_spec(1);
    std::size_t produced = 0;
    const soxr_error_t error =
        soxr_oneshot(rates.in, rates.out, input.rows, input.data, input.frames, nullptr,
                     output.get(), frames, &produced, &io, &quality, &one_thread);
    if (error != nullptr) throw std::runtime_error{error};
    return output;
}

ArrayView interleaved(const void* data, SampleType type, int channels, Frames frames) {
    return {data, type, channels, frames, 1, channels};
}

Rates rates_of(const ResampleSpec& spec) {
    return {static_cast<double>(spec.in_rate), static_cast<double>(spec.out_rate)};
}

double junk_db(Convert convert, const ResampleSpec& spec) {
    const auto resample = [&](const Audio<double>& input) {
        const std::vector<float> narrow(input.samples.begin(), input.samples.end());
        const auto output =
            convert(interleaved(narrow.data(), SampleType::float32, input.channels, input.frames()),
                    rates_of(spec));
        // soxr may round the length down.
        Audio<double> wide{input.channels, test::output_length(spec, input.frames()) - 1};
        std::copy_n(static_cast<float*>(output.get()), wide.samples.size(), wide.samples.begin());
        return wide;
    };
    return test::grade(spec, 8'000, resample).junk_db;
}

struct Load {
    std::string name;
    double seconds = 10;
    int channels = 1;
    SampleType type = SampleType::float32;
    std::int64_t instruction_set = 0;  ///< A Highway target for Sincline, or 0 for the best.
    bool new_ratios = false;           ///< As speed augmentation draws them: no table is reused.
    bool graded = true;
};

void clips(benchmark::State& state, Convert convert, const ResampleSpec& spec, const Load& load) {
    hwy::SetSupportedTargetsForTest(load.instruction_set);
    const Frames frames = std::llround(load.seconds * static_cast<double>(spec.in_rate));
    const Audio<float> floats = test::noise(load.channels, frames);
    std::vector<std::int16_t> integers(floats.samples.size());
    std::ranges::transform(floats.samples, integers.begin(),
                           [](float sample) { return static_cast<std::int16_t>(sample * 16'384); });
    ArrayView input = interleaved(floats.samples.data(), load.type, load.channels, floats.frames());
    if (load.type == SampleType::int16) input.data = integers.data();
    static std::mt19937_64 random;
    while (state.KeepRunning()) {
        Rates rates = rates_of(spec);
        if (load.new_ratios) rates.in *= std::uniform_real_distribution{0.9, 1.1}(random);
        benchmark::DoNotOptimize(convert(input, rates).get());
    }
    state.SetItemsProcessed(state.iterations() * std::ssize(floats.samples));
    if (!load.graded) return;
    static std::map<std::tuple<Convert, std::int64_t, std::int64_t>, double> graded;
    const auto [entry, is_new] = graded.try_emplace({convert, spec.in_rate, spec.out_rate});
    if (is_new) entry->second = junk_db(convert, spec);
    state.counters["junk_dB"] = entry->second;
}

void add_given(const std::string& name, std::istream& fields) {
    ResampleSpec spec;
    Load load{.name = name, .graded = false};
    bool int16 = false;
    fields >> spec.in_rate >> spec.out_rate >> load.channels >> load.seconds >> int16;
    if (int16) load.type = SampleType::int16;
    benchmark::RegisterBenchmark((name + "/sincline").c_str(), clips, with_sincline, spec, load);
    benchmark::RegisterBenchmark((name + "/soxr").c_str(), clips, with_soxr, spec, load);
}

bool register_all() {
    if (add_given_loads(add_given)) return true;
    const auto add = [](const Load& load, const std::vector<ResampleSpec>& specs) {
        for (const ResampleSpec& spec : specs) {
            const std::string name = load.name + "/" + std::to_string(spec.in_rate) + ":" +
                                     std::to_string(spec.out_rate) + "/";
            benchmark::RegisterBenchmark((name + "sincline").c_str(), clips, with_sincline, spec,
                                         load);
            benchmark::RegisterBenchmark((name + "soxr").c_str(), clips, with_soxr, spec, load);
        }
    };
    const std::vector<ResampleSpec> pairs = {
        {44'100, 48'000}, {48'000, 44'100}, {48'000, 16'000}, {44'100, 16'000}, {16'000, 12'347}};
    add({"10 s"}, pairs);
    add({"10 s"}, {{8'000, 16'000},
                   {16'000, 8'000},
                   {16'000, 48'000},
                   {8'000, 48'000},
                   {22'050, 16'000},
                   {24'000, 16'000},
                   {48'000, 24'000},
                   {96'000, 48'000},
                   {96'000, 44'100},
                   {32'000, 48'000},
                   {16'000, 44'100},
                   {48'000, 8'000},
                   {192'000, 8'000},
                   {8'000, 192'000}});
    add({"1 s", 1}, pairs);
    add({"stereo", 10, 2}, pairs);
    add({"stereo int16", 10, 2, SampleType::int16}, {pairs[3]});
    add({"eight", 10, 8}, {{96'000, 48'000}});
    add({"1 s, 64 channels", 1, 64}, {{16'000, 48'000}});
    add({.name = "1 s, new ratios", .seconds = 1, .new_ratios = true}, {pairs[4]});
    if ((hwy::SupportedTargets() & HWY_AVX3) != 0) {
        add({.name = "AVX2", .instruction_set = HWY_AVX2}, pairs);
    }
    return true;
}

[[maybe_unused]] const bool registered = register_all();

}  // namespace
}  // namespace sincline::bench
