// Batches of clips through amps, on every way of holding memory.
#include <gmock/gmock.h>
#include <sincline/batch_amp.hpp>

#include <random>

#include "engine/core/access.hpp"
#include "engine/processors/amp/clip_job.hpp"
#include "tests/support/runtime.hpp"

namespace sincline::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::int64_t model_rate = 8000;
constexpr Frames dilation = 300;

AmpModel model(const std::string& architecture, const std::string& config,
               const std::string& weights) {
    return AmpModel::parse(R"({"version":"0.7.0","sample_rate":8000,"architecture":")" +
                           architecture + R"(","config":{)" + config + R"(},"weights":[)" +
                           weights + "]}");
}

AmpModel convnet(const std::string& keys, const std::string& weights) {
    return model("ConvNet",
                 keys + R"("channels":1,"dilations":[300],"batchnorm":false,"activation":"Tanh")",
                 weights);
}

/// It has a memory, bends, and gives an offset in silence.
AmpModel echo() {
    return convnet("", "0.5, 2, 0.25, 0.5, 0.125");
}

Audio<double> echo_of(const Audio<double>& x) {
    const Audio<double> old = x.cut(-dilation, x.frames());
    Audio<double> y = x;
    for (std::size_t i = 0; i < y.samples.size(); ++i) {
        y.samples[i] = 0.5 * std::tanh(0.5 * old.samples[i] + 2 * x.samples[i] + 0.25) + 0.125;
    }
    return y;
}

/// Its forget gate is nearly open, so a piece that began afresh would differ.
AmpModel lstm() {
    return model("LSTM", R"("input_size":1,"hidden_size":1,"num_layers":1)",
                 "0,0, 0,0, 1,0, 1,0,  -4,8,0,0,  0,0,  1,0.1");
}

/// By the resampler, with so much silence around the clip that its edges play no part.
Audio<double> echo_at(const Audio<double>& x, std::int64_t rate, const BatchConfig& filter) {
    const auto convert = [&](const Audio<double>& audio, std::int64_t from, std::int64_t to) {
        const Clip clip{view_of(audio), Rates{static_cast<double>(from), static_cast<double>(to)}};
        return fetch<double>(BatchResampler{filter}.run({&clip, 1})[0]);
    };
    const auto inner = convert(x.cut(-rate, x.frames() + 2 * rate), rate, model_rate);
    return convert(echo_of(inner), model_rate, rate).cut(rate, x.frames());
}

BatchAmp amps_on(const std::shared_ptr<detail::Runtime>& runtime, const BatchConfig& config = {},
                 std::optional<std::int64_t> wave_bytes = {}) {
    return detail::Access::amps_on(runtime, config, wave_bytes);
}

template <class T>
Audio<T> run_one(const BatchAmp& amps, const AmpClip& clip, const BatchOptions& options = {}) {
    return fetch<T>(amps.run({&clip, 1}, options)[0]);
}

TEST_P(EveryRuntime, EachClipPlaysThroughItsOwnModelWhereverItLies) {
    const auto stereo = noise<double>(2, 5000), four = noise<double>(4, 700, 2);
    const Audio<std::int16_t> half{1, 10, 16384};
    // The first input now, less the second as it was, to two outputs.
    const AmpModel pairs =
        convnet(R"("in_channels":2,"out_channels":3,)", "0,1,-1,0,0, 1,2,3,0,0,0");
    Audio<double> paired{6, 700};
    for (Frames f = 0; f < 700; ++f) {
        for (int c = 0; c < 6; ++c) {
            const double old = f < dilation ? 0 : four.at(f - dilation, c / 3 * 2 + 1);
            paired.at(f, c) = (c % 3 + 1) * std::tanh(four.at(f, c / 3 * 2) - old);
        }
    }
    for (const bool from_host : {false, true}) {
        for (const Location result : {place(), Location{}}) {
            const auto put = [&](const auto& x) { return from_host ? view_of(x) : placed(x); };
            ArrayView integers = put(half);
            integers.type = SampleType::int16;
            const AmpClip clips[] = {{put(stereo), echo(), model_rate},
                                     {put(Audio<double>{2, 0}), echo(), 44'100},
                                     {put(four), pairs, model_rate},
                                     {integers, echo().with_gains(-20, 20), model_rate}};
            const auto results =
                amps_on(runtime_).run(clips, {.location = result, .interleaved = from_host});
            EXPECT_EQ(results[0].view().location, result);
            EXPECT_LT(error_db(fetch<double>(results[0]), echo_of(stereo)), -110);
            EXPECT_EQ(results[1].view().frames, 0);
            EXPECT_LT(error_db(fetch<double>(results[2]), paired), -110);
            EXPECT_NEAR(fetch<float>(results[3]).at(9), 10 * echo_of({1, 1, 0.05}).at(0), 1e-5);
            EXPECT_EQ(BatchAmp::output_bytes(clips), 8U * (10'000 + 4200) + 40);
        }
    }
}

TEST_P(EveryRuntime, AClipAtAnotherRateHasNoEdgesFromTheModelsOffset) {
    const auto audio = noise<double>(2, 1500);
    const std::pair<std::int64_t, BatchConfig> cases[] = {{7350, {}},
                                                          {32'000, {.quality = Quality::best}},
                                                          {4001, {.phase = Phase::minimum}},
                                                          {12'347, {.quality = Quality::fast}}};
    for (const auto& [rate, filter] : cases) {
        const BatchAmp amps = amps_on(runtime_, filter);
        const auto played = run_one<double>(amps, {placed(audio), echo(), rate});
        EXPECT_LT(error_db(played, echo_at(audio, rate, filter)),
                  filter.quality == Quality::fast ? -85 : -110)
            << rate;
        const auto still = run_one<double>(amps, {placed(Audio<double>{1, 3}), echo(), rate});
        EXPECT_LT(error_db(still, echo_of({1, 3})), -85) << rate;
    }
}

TEST_P(EveryRuntime, WavesThreadsAndRangesChangeNoBitOfAnAmp) {
    const auto audio = noise(3, 40'000);
    for (const AmpModel& amp : {echo(), lstm()}) {
        for (const std::int64_t rate : {model_rate, std::int64_t{11'025}}) {
            AmpClip clip{placed(audio), amp, rate};
            const auto whole = run_one<float>(amps_on(runtime_, {.threads = 1}), clip);
            const BatchAmp in_waves = amps_on(runtime_, {.threads = 3}, 100'000);
            EXPECT_TRUE(same_bits(run_one<float>(in_waves, clip, {.location = Location{}}), whole));
            clip.input = view_of(audio);
            clip.range = Range{29'001, 777};
            EXPECT_TRUE(same_bits(run_one<float>(in_waves, clip, {.location = place()}),
                                  whole.cut(29'001, 777)));
        }
    }
}

TEST_P(EveryRuntime, ABadSampleGivesNanInAllThatItTouchesInAnAmp) {
    auto clean = noise(2, 40'000), spoilt = clean;
    const std::pair<Frames, float> faults[] = {
        {5'000, NAN}, {5'001, NAN}, {5'200, -INFINITY}, {6'000, 2e30F}};
    for (const auto& [frame, bad] : faults) clean.at(frame) = 0, spoilt.at(frame) = bad;
    const BatchAmp amps = amps_on(runtime_);
    for (const AmpModel& amp : {echo(), lstm()}) {
        const Frames memory = amp.receptive_frames() > 0 ? amp.receptive_frames() : clean.frames();
        const auto expected = run_one<float>(amps, {placed(clean), amp, model_rate});
        const auto output = run_one<float>(amps, {placed(spoilt), amp, model_rate});
        for (Frames f = 0; f < clean.frames(); ++f) {
            const bool touched = std::ranges::any_of(
                faults, [&](auto fault) { return f >= fault.first && f < fault.first + memory; });
            ASSERT_TRUE(touched ? std::isnan(output.at(f)) : output.at(f) == expected.at(f)) << f;
        }
        EXPECT_TRUE(same_bits(output.channel(1), expected.channel(1)));
        const auto part =
            run_one<float>(amps, {placed(spoilt), amp, model_rate, Range{5'400, 200}});
        EXPECT_TRUE(same_bits(part, output.cut(5'400, 200)));

        const auto resampled = run_one<float>(amps, {placed(spoilt), amp, 2 * model_rate});
        for (Frames f = 5'000; f < 5'600; ++f) ASSERT_TRUE(std::isnan(resampled.at(f))) << f;
        EXPECT_TRUE(all_finite(resampled.channel(1)));
        EXPECT_EQ(std::isnan(resampled.at(39'999)), amp.receptive_frames() == 0);
    }
}

TEST_P(EveryRuntime, AModelThatAGpuCannotRunFallsToTheCpuUnlessTheGpuIsNamed) {
    const auto audio = noise<double>(2, 3000);
    const AmpClip clips[] = {{placed(audio), echo(), model_rate}, {placed(audio), lstm(), 9000}};
    const std::size_t bytes = BatchAmp::output_bytes(clips);
    const Buffer buffer{upload(std::vector<char>(bytes).data(), bytes), bytes};
    const auto results = amps_on(runtime_).run(clips, {.buffer = buffer});
    EXPECT_EQ(results[0].view().data, buffer.data);
    EXPECT_EQ(results[1].view().location, place());
    EXPECT_LT(error_db(fetch<double>(results[0]), echo_of(audio)), -110);
    const auto on_cpu = run_one<double>(BatchAmp{}, {view_of(audio), lstm(), 9000});
    EXPECT_LT(error_db(fetch<double>(results[1]), on_cpu), -110);
    if (runtime_->is_host()) return;
    EXPECT_THAT([&] { return amps_on(runtime_, {.backend = place().backend}).run(clips); },
                ThrowsMessage<BackendError>(
                    HasSubstr(std::string{"clip 1: "} + name(place().backend) + " cannot run")));
}

TEST(BatchAmp, PassesKeepToTheirBudgetAndMakeEachFrameOnce) {
    using namespace detail;
    std::mt19937 random{7};
    const amp::Amp played = Access::amp(echo());
    const auto weights = static_cast<std::int64_t>(played.network->tiled.memory.size() / 4);
    for (int round = 0; round < 50; ++round) {
        std::vector<amp::ClipJob> clips(1 + random() % 5);
        Frames expected = 0;
        for (amp::ClipJob& clip : clips) {
            const ClipSpan span{nullptr, {0, static_cast<Frames>(1 + random() % 100'000)}};
            clip = {played, span, span, static_cast<std::int64_t>(1 + random() % 3)};
            expected += span.frames.size() * clip.instances;
        }
        const std::int64_t workers = 1 + random() % 9, budget = 100'000 + random() % 1'000'000;
        const auto jobs = amp::segmented(clips, workers);
        std::vector<Frames> reached(workers);
        std::vector<std::byte> state(1);
        Frames made = 0;
        for (const amp::Pass& pass : amp::passes_of(jobs, workers, budget)) {
            ASSERT_LE(pass.items, workers);
            for (std::int64_t item = pass.first_item; item < pass.first_item + pass.items; ++item) {
                amp::Job job = amp::job_of(jobs.data(), std::ssize(jobs), item);
                job.select(item - job.first_item, state.data());
                job.slice(pass.frames);
                const amp::ActiveModel& model = job.models[0];
                ASSERT_LE(model.run.size() * weights, budget);
                const Frames before = std::exchange(reached[item % workers], model.run.end);
                ASSERT_TRUE(model.reset || model.run.begin == before);
                made += job.output.size();
            }
        }
        EXPECT_EQ(made, expected);
    }
}

TEST(BatchAmp, MistakesAreNamed) {
    auto audio = noise(3, 100);
    const auto expect = [&](const AmpClip& bad, const char* cause, BatchOptions options = {}) {
        const AmpClip clips[] = {{{}, echo(), 1000}, bad};
        EXPECT_THAT([&] { return BatchAmp{}.run(clips, options); },
                    ThrowsMessage<ConfigError>(HasSubstr(cause)));
    };
    const ArrayView view = view_of(audio);
    expect({view, echo()}, "clip 1: the rate in Hz is 0");
    expect({view, echo(), 7}, "clip 1: the ratio of 7 Hz to 8000 Hz");
    expect({view, echo(), 1000, Range{1, 100}}, "clip 1: the range");
    expect({view, convnet(R"("in_channels":2,)", "1,1,1,1,0,1,0"), 1000}, "2 at a time");
    expect({{.frames = 1}, echo(), 1000}, "clip 1: the input has frames but no memory");
    expect({view_of(audio, SampleType::float16), echo(), 1000}, "for results only");
    expect({view, echo(), 1000}, "mono", {.mono = true});
    expect({view, echo(), 1000}, "overlaps", {.buffer = Buffer{audio.samples.data(), 1200}});
}

}  // namespace
}  // namespace sincline::test
