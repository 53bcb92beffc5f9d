// Responses, and batches of convolutions. The stand-in for a GPU runs the GPU's own arithmetic.
#include <gmock/gmock.h>
#include <sincline/batch_convolver.hpp>

#include <complex>
#include <limits>

#include "engine/core/access.hpp"
#include "tests/support/runtime.hpp"

namespace sincline::test {
namespace {

using testing::HasSubstr;

constexpr double limit_db = -120;
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

auto refuses(const std::string& cause) {
    return testing::ThrowsMessage<ConfigError>(HasSubstr(cause));
}

/// Direct convolution in double. Silent input is skipped, so that long cases can be quick.
Audio<double> directly(const Audio<float>& input, const Response& response) {
    const Frames frames = input.frames() + response.frames() - 1;
    Audio<double> output{response.outputs(), frames};
    for (const ResponsePath& path : response.paths()) {
        for (Frames f = 0; f < input.frames(); ++f) {
            const double sample = input.at(f, path.input);
            for (Frames k = 0; sample != 0 && k < std::ssize(path.taps); ++k) {
                output.at(f + k, path.output) += sample * path.taps[k];
            }
        }
    }
    return output.cut(response.latency_frames(), frames - response.latency_frames());
}

/// Noise at both ends, and at about `count` places between.
Audio<float> sparse_noise(int channels, Frames frames, Frames count, unsigned seed = 1) {
    Audio<float> audio = noise(channels, frames, seed);
    for (Frames f = 1; f + 1 < frames; ++f) {
        if (f % (frames / count | 1) != 0) std::fill_n(&audio.at(f), channels, 0.0F);
    }
    return audio;
}

Response response_of(const Audio<float>& taps, int inputs, int outputs = 0, int rate = 48'000) {
    return Response::of_channels(taps.view(), rate, inputs, outputs);
}

/// At a frequency in Hz, with time counted from the end of the latency.
std::complex<double> gain(const Response& response, double frequency) {
    const double step = -2 * std::numbers::pi * frequency / static_cast<double>(response.rate());
    std::complex<double> sum;
    auto time = static_cast<double>(-response.latency_frames());
    for (const double tap : response.paths()[0].taps) sum += tap * std::polar(1.0, step * time++);
    return sum;
}

TEST(Response, JoinsChannelsByTheRules) {
    // Each path as input, output and channel.
    using Paths = std::vector<std::array<int, 3>>;
    const auto paths = [](int channels, int inputs, int outputs = 0) {
        Audio<double> taps{channels, 1};
        for (int c = 0; c < channels; ++c) taps.at(0, c) = c;
        const Response response = Response::of_channels(taps.view(), 8000, inputs, outputs);
        Paths found;
        for (const auto& [input, output, held] : response.paths()) {
            found.push_back({input, output, static_cast<int>(held[0])});
        }
        EXPECT_EQ(response.outputs(), found.back()[1] + 1);
        return found;
    };
    EXPECT_EQ(paths(1, 2), (Paths{{0, 0, 0}, {1, 1, 0}}));
    EXPECT_EQ(paths(2, 2), (Paths{{0, 0, 0}, {1, 1, 1}}));
    EXPECT_EQ(paths(3, 1), (Paths{{0, 0, 0}, {0, 1, 1}, {0, 2, 2}}));
    EXPECT_EQ(paths(4, 2), (Paths{{0, 0, 0}, {1, 0, 2}, {0, 1, 1}, {1, 1, 3}}));
    EXPECT_EQ(paths(2, 2, 1), (Paths{{0, 0, 0}, {1, 0, 1}}));
    EXPECT_THAT([&] { paths(3, 2); }, refuses("LL, LR, RL and RR"));
    EXPECT_THAT([&] { paths(1, 2, 2); }, refuses("1 channel does not fit 2 inputs and 2 outputs"));
}

TEST(Response, RefusesWhatCannotBePlayed) {
    const std::vector<float> good{1, 2}, bad{1, not_a_number}, too_long(61);
    const auto make = [](const std::vector<ResponsePath>& paths, int rate = 8000) {
        return [=] { Response{2, 2, paths, rate}; };
    };
    EXPECT_THAT(make({}), refuses("empty"));
    EXPECT_THAT(make({{0, 1, {}}}), refuses("input 0 to output 1 is empty"));
    EXPECT_THAT(make({{0, 0, good}, {1, 0, bad}}), refuses("output 0 is not finite at tap 1"));
    EXPECT_THAT(make({{1, 1, good}, {1, 1, good}}), refuses("given twice"));
    EXPECT_THAT(make({{2, 0, good}}), refuses("input is 2"));
    EXPECT_THAT(make({{0, 0, too_long}}, 1), refuses("60 s"));
    const auto vast = ConstAudioView::strided(good.data(), 1 << 16, 1 << 25, 0, 0);
    EXPECT_THAT([&] { (void)Response::of_channels(vast, max_rate, 256, 256); },
                refuses("need 8388608 MB"));
}

TEST(Response, KeepsItsGainAndTimingAtOtherRates) {
    for (const Frames onset : {0, 3, 40, 400}) {
        // Its first tap is its peak, and the rest are too weak to make a deep notch.
        Audio<float> taps = noise(1, 200).cut(-onset, onset + 200);
        for (float& tap : taps.samples) tap *= 0.05F;
        taps.at(onset) = 1;
        const Response original = response_of(taps, 1, 0, 44'100);
        for (const int rate : {48'000, 96'000, 48'001, 40'000}) {
            const Response moved = original.at_rate(8000).at_rate(rate);
            EXPECT_TRUE(onset == 40 || (moved.latency_frames() == 0) == (onset == 400)) << onset;
            for (int hz = 0; hz <= 18'000; hz += 500) {
                // 0.1 dB is 0.0115, and this holds the phase to the same.
                EXPECT_LT(std::abs(gain(moved, hz) / gain(original, hz) - 1.0), 0.0115)
                    << hz << " Hz at " << rate << " with onset " << onset;
            }
            EXPECT_EQ(moved.at_rate(44'100).paths()[0].taps.data(),
                      original.paths()[0].taps.data());
        }
    }
}

class Convolving : public OnRuntime {
protected:
    [[nodiscard]] BatchConvolver convolver(std::optional<std::int64_t> wave_bytes = {},
                                           const BatchConvolverConfig& config = {}) const {
        return detail::Access::convolver_on(runtime_, config, wave_bytes);
    }

    [[nodiscard]] Audio<float> run(const ConvolverClip& clip) const {
        return fetch<float>(convolver().run({&clip, 1})[0]);
    }
};

INSTANTIATE_TEST_SUITE_P(On, Convolving,
                         testing::Values("cpu", "deferred", "cuda", "cuda_as_oldest",
                                         "opencl_images", "opencl_buffers"),
                         [](const auto& each) { return each.param; });

TEST_P(Convolving, MatchesDirectConvolutionAroundEveryBoundary) {
    // Blocks, steps of four partitions, and runs of 16 blocks.
    const std::pair<Frames, Frames> edges[] = {{2, 2},         {512, 512},   {1024, 1024},
                                               {2048, 4096},   {4096, 8192}, {8192, 100},
                                               {16'384, 4096}, {32'768, 2},  {20'480, 45'056}};
    std::list<Audio<float>> held;
    std::vector<ConvolverClip> clips;
    std::vector<Audio<double>> expected;
    for (const auto& [taps, frames] : edges) {
        for (const int step : {-1, 0, 1}) {
            const auto& input = held.emplace_back(sparse_noise(1, frames + step, 30));
            const auto& response = held.emplace_back(noise(1, taps + step, 2));
            clips.push_back({placed(input), Taps{placed(response)}});
            expected.push_back(directly(input, response_of(response, 1)));
        }
    }
    const std::vector<Array> results = convolver().run(clips);
    for (std::size_t i = 0; i < clips.size(); ++i) {
        EXPECT_EQ(results[i].view().location, place());
        EXPECT_LT(error_db(fetch<float>(results[i]), expected[i]), limit_db) << "clip " << i;
    }
}

TEST_P(Convolving, MatchesDirectConvolutionWithHugeResponses) {
    // The CPU's last sizes of block, the GPU's first sum in double, and 60 s.
    for (const Frames taps : {65'537, 131'073, 262'144, 262'145, 2'880'000}) {
        const auto input = sparse_noise(1, 300'000, 5);
        const Response response = response_of(noise(1, taps, 2), 1);
        EXPECT_LT(error_db(run({placed(input), response}), directly(input, response)), limit_db);
    }
}

TEST_P(Convolving, SumsAHugeNumberOfInputsPreciselyAndRepeatably) {
    const auto input = noise(4096, 300);
    const Response response = response_of(noise(4096, 100, 2), 4096, 1);
    const ConvolverClip clip{placed(input), response};
    const Audio<float> first = run(clip);
    EXPECT_LT(error_db(first, directly(input, response)), -125);
    const int repeats = GetParam() == "cuda" ? 100 : GetParam() == "cpu" ? 3 : 0;
    for (int i = 0; i < repeats; ++i) ASSERT_TRUE(same_bits(run(clip), first));
}

TEST_P(Convolving, SumsASparseMatrixAndALongSum) {
    const auto input = sparse_noise(70, 5000, 20), taps = noise(1, 9000, 2);
    const std::span all{taps.samples};
    std::vector<ResponsePath> paths{{5, 0, all}, {2, 0, all.first(1)}, {5, 3, all.last(4097)}};
    for (int i = 0; i < 70; ++i) paths.push_back({i, 2, all.subspan(i, 50)});
    const Response response{70, 5, paths, 48'000};
    const Audio<float> output = run({placed(input), response});
    const Audio<double> expected = directly(input, response);
    for (const int c : {0, 2, 3}) {
        EXPECT_LT(error_db(output.channel(c), expected.channel(c)), limit_db) << c;
    }
    for (const int c : {1, 4}) EXPECT_THAT(output.channel(c).samples, testing::Each(0.0F));
}

TEST_P(Convolving, MatchesDirectConvolutionWithFewTaps) {
    std::list<Audio<float>> held;
    std::vector<ConvolverClip> clips;
    std::vector<Audio<double>> expected;
    for (const Frames taps : {1, 15, 16, 17, 31, 64, 191, 193, 384, 385}) {
        for (const int channels : {1, 2}) {
            const auto& input = held.emplace_back(noise(channels, 1'522 + 9 * taps % 1'600));
            const auto& response = held.emplace_back(noise(channels * channels, taps, 2));
            clips.push_back(
                {placed(input), Taps{taps % 2 == 0 ? placed(response) : view_of(response)}});
            expected.push_back(directly(input, response_of(response, channels)));
        }
    }
    const std::vector<Array> results = convolver().run(clips);
    for (std::size_t i = 0; i < clips.size(); ++i)
        EXPECT_LT(error_db(fetch<float>(results[i]), expected[i]), limit_db) << "clip " << i;
}

TEST_P(Convolving, GivesTheSameBitsHoweverTheWorkIsCutAndWhereverItLies) {
    for (const Frames count : {40, 5'000}) {
        const auto input = sparse_noise(2, 95'000 - count, 50), taps = noise(4, count, 2);
        const Response response = response_of(taps, 2);
        const Audio<float> whole = run({placed(input), response});
        EXPECT_LT(error_db(whole, directly(input, response)), limit_db);

        const BatchConvolver in_pieces = convolver(100'000, {.threads = 3});
        for (const int sides : {0, 1, 2, 3}) {
            const ArrayView source = sides % 2 == 0 ? view_of(input) : placed(input);
            const ConvolverClip clips[] = {
                {source, Taps{sides % 3 == 0 ? placed(taps) : view_of(taps)}, Range{4097, 70'000}},
                {source, response, Range{94'000, 999}}};
            const auto results = in_pieces.run(
                clips, {.location = sides < 2 ? Location{} : place(), .interleaved = sides == 1});
            EXPECT_TRUE(same_bits(fetch<float>(results[0]), whole.cut(4097, 70'000))) << sides;
            EXPECT_TRUE(same_bits(fetch<float>(results[1]), whole.cut(94'000, 999))) << sides;
        }
    }
}

TEST_P(Convolving, MatchesDirectConvolutionForRandomShapesAndRanges) {
    for (unsigned seed = 0; seed < 12; ++seed) {
        std::mt19937 random{seed};
        const auto up_to = [&](Frames most) { return static_cast<int>(random() % most) + 1; };
        const int inputs = up_to(3), outputs = up_to(3);
        const auto input = sparse_noise(inputs, up_to(40'000), 20), taps = noise(1, 12'000, seed);
        std::vector<ResponsePath> paths;
        for (int pair = 0; pair < inputs * outputs; pair += up_to(3)) {
            paths.push_back(
                {pair % inputs, pair / inputs, std::span{taps.samples}.first(up_to(12'000))});
        }
        const Response response{inputs, outputs, paths, 48'000};
        const Audio<double> whole = directly(input, response);
        const Frames first = up_to(input.frames()) - 1, frames = whole.frames() - first;
        // Each output goes in a wave of its own, the silent ones too.
        const ConvolverClip clip{placed(input), response, Range{first, frames}};
        const Audio<float> output = fetch<float>(convolver(1).run({&clip, 1})[0]);
        EXPECT_LT(error_db(output, whole.cut(first, frames)), limit_db) << "seed " << seed;
    }
}

TEST_P(Convolving, LeavesOutTheLatencyOfAResampledResponse) {
    const Response response = response_of(Audio<float>{1, 1, 1.0F}, 1, 0, 44'100).at_rate(48'000);
    Audio<float> click{1, 1000};
    click.at(500) = 1;
    const Audio<float> output = run({placed(click), response});
    EXPECT_EQ(loudest_frame(output), 500);
    EXPECT_LT(error_db(output, directly(click, response)), limit_db);
}

TEST_P(Convolving, ABadSampleSpoilsWhatItFeedsAndNothingFarFromIt) {
    const Audio<float> clean = noise(2, 30'000);
    const Response response = response_of(noise(1, 100, 2), 2);
    const auto expected = run({placed(clean), response});
    for (const float bad : {not_a_number, -std::numeric_limits<float>::infinity()}) {
        Audio<float> input = clean;
        input.at(12'280) = bad;
        const auto output = run({placed(input), response});
        for (Frames f = 12'280; f < 12'380; ++f) ASSERT_FALSE(std::isfinite(output.at(f))) << f;
        EXPECT_TRUE(same_bits(output.channel(1), expected.channel(1)));
        for (const Frames first : {0, 21'000})
            EXPECT_TRUE(same_bits(output.cut(first, 8'000), expected.cut(first, 8'000)));
    }
}

TEST(BatchConvolver, TheCpuComputesDoublesInDouble) {
    // Neither is exact in float.
    Audio<double> input = noise<double>(1, 3'000), taps = noise<double>(1, 1'500, 2);
    for (auto* audio : {&input, &taps}) {
        for (double& sample : audio->samples) sample /= 3;
    }
    Audio<double> expected{1, 4'499};
    for (Frames f = 0; f < input.frames(); ++f) {
        for (Frames k = 0; k < taps.frames(); ++k) expected.at(f + k) += input.at(f) * taps.at(k);
    }
    const auto floats = noise(1, 3'000);
    const ConvolverClip narrow{view_of(floats), Taps{view_of(taps)}};
    const ConvolverClip clips[] = {narrow, {view_of(input), Taps{view_of(taps)}}, narrow};
    const BatchConvolver convolver;
    const auto results = convolver.run(clips);
    EXPECT_LT(error_db(fetch<double>(results[1]), expected), -280);
    EXPECT_TRUE(same_bits(fetch<float>(results[2]), fetch<float>(convolver.run({&narrow, 1})[0])));
}

TEST_P(Convolving, ReadsAndWritesOtherTypesAndStrides) {
    Audio<std::int16_t> input{2, 5000};
    Audio<float> same = noise(2, 5000);
    for (std::size_t i = 0; i < same.samples.size(); ++i) {
        input.samples[i] = static_cast<std::int16_t>(same.samples[i] * 32768);
        same.samples[i] = static_cast<float>(input.samples[i]) / 32768;
    }
    ArrayView integers = placed(input);
    integers.type = SampleType::int16;
    const Audio<double> taps = noise<double>(1, 30, 2);
    ArrayView backwards = placed(taps);
    backwards.data = static_cast<const double*>(backwards.data) + 29;
    backwards.frame_stride = -1;
    Audio<float> reversed = noise(1, 30, 2);
    std::ranges::reverse(reversed.samples);

    const ConvolverClip clips[] = {{integers, Taps{backwards}},
                                   {{.frames = 0, .location = place()}, Taps{backwards}}};
    const auto results = convolver().run(clips, {.type = SampleType::float64});
    EXPECT_LT(error_db(fetch<double>(results[0]), directly(same, response_of(reversed, 2))),
              limit_db);
    EXPECT_EQ(results[1].view().frames, 0);
    EXPECT_EQ(convolver().run(clips)[0].view().type, SampleType::float32);
}

TEST_P(Convolving, RefusesBadClipsBeforeWritingAnything) {
    const auto input = noise(2, 100), good = noise(2, 20'000);
    Audio<float> bad = good, memory{1, 100'000, 7.0F};
    bad.at(19'999, 1) = not_a_number;
    const auto second = [&](const ConvolverClip& clip) {
        return [&, clip] {
            const ConvolverClip clips[] = {{view_of(input), Taps{view_of(good)}}, clip};
            (void)convolver().run(clips, {.buffer = Buffer{memory.samples.data(), 400'000}});
        };
    };
    for (const ArrayView& taps : {view_of(bad), placed(bad)}) {
        EXPECT_THAT(second({view_of(input), Taps{taps}}),
                    refuses("clip 1: channel 1 of the response has a tap that is not finite"));
    }
    EXPECT_THAT(second({view_of(input), Taps{}}), refuses("clip 1: the response is empty"));
    EXPECT_THAT(second({view_of(input), Taps{view_of(good), 3}}), refuses("input by input"));
    EXPECT_THAT(second({view_of(input), response_of(good, 1)}), refuses("has 2 channels"));
    EXPECT_THAT(second({view_of(input), Taps{view_of(good)}, Range{20'000, 100}}),
                refuses("the output has 20099 frames"));
    EXPECT_THAT(second({{.data = memory.samples.data(), .frames = 1}, response_of(input, 1)}),
                refuses("overlaps"));
    EXPECT_THAT(memory.samples, testing::Each(7.0F));
}

}  // namespace
}  // namespace sincline::test
