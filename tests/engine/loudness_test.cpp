// Loudness is that of ITU-R BS.1770-4, of arrays and in pieces.
#include <gmock/gmock.h>
#include <sincline/loudness.hpp>

#include <array>
#include <numeric>

#include "engine/core/access.hpp"
#include "engine/processors/loudness/gated_mean.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"
#include "tests/support/runtime.hpp"

namespace sincline::test {
namespace {

constexpr std::int64_t rate = 48'000;
constexpr double filters_lu = 0.003;  // between the cookbook's filters and the standard's

double lufs_of(double power) {
    return -0.691 + 10 * std::log10(power);
}

double gated(const std::vector<double>& powers) {
    const auto mean_above = [&](double gate) {
        double sum = 0, count = 0;
        for (const double power : powers) {
            if (lufs_of(power) > std::max(gate, -70.0)) sum += power, ++count;
        }
        return lufs_of(sum / count);
    };
    return mean_above(mean_above(-70) - 10);
}

/// The standard's text, with its own coefficients, which are for 48 kHz.
double standard_lufs(const Audio<float>& audio, const std::vector<float>& weights) {
    constexpr std::array<double, 5> filters[] = {
        {1.53512485958697, -2.69169618940638, 1.19839281085285, -1.69065929318241,
         0.73248077421585},
        {1, -2, 1, -1.99004745483398, 0.99007225036621}};
    std::vector<double> energy(audio.frames());
    for (int c = 0; c < audio.channels; ++c) {
        const auto channel = audio.channel(c);
        std::vector<double> signal{channel.samples.begin(), channel.samples.end()};
        for (const auto& [b0, b1, b2, a1, a2] : filters) {
            double first = 0, second = 0;
            for (double& x : signal) {
                const double y = b0 * x + first;
                first = b1 * x - a1 * y + second;
                second = b2 * x - a2 * y;
                x = y;
            }
        }
        for (Frames f = 0; f < audio.frames(); ++f) energy[f] += weights[c] * signal[f] * signal[f];
    }
    const Frames block = std::min<Frames>(19'200, audio.frames());
    std::vector<double> powers;
    for (auto at = energy.begin(); energy.end() - at >= block; at += std::min<Frames>(4'800, block))
        powers.push_back(std::accumulate(at, at + block, 0.0) / static_cast<double>(block));
    return gated(powers);
}

/// Noise whose level jumps about, so that both gates have work to do.
Audio<float> programme(int channels, Frames frames, unsigned seed) {
    constexpr float levels[] = {1, 0.05F, 0, 0.4F, 1e-4F};
    auto audio = noise(channels, frames, seed);
    for (Frames f = 0; f < frames; ++f) {
        for (int c = 0; c < channels; ++c)
            audio.at(f, c) *= levels[f / 25'000 % 5] / static_cast<float>(1 + c);
    }
    return audio;
}

double metered(const Audio<float>& audio, std::int64_t at_rate = rate) {
    LoudnessMeter meter{at_rate, audio.channels};
    const Blocks sizes = random_blocks(9'000, 3);
    for (ConstAudioView rest = audio.view(); rest.frames() > 0;) {
        const Frames frames = std::min(sizes(), rest.frames());
        meter.add(rest.slice(0, frames));
        rest = rest.from(frames);
    }
    return meter.lufs();
}

double measured(const LoudnessClip& clip) {
    return measure_loudness(BatchChain{{.backend = Backend::cpu}}, {&clip, 1})[0][0];
}

TEST(Loudness, PassesTheToneCasesOfEbuTech3341) {
    struct Part {
        double seconds, db;
    };
    const std::pair<std::vector<Part>, double> cases[] = {
        {{{20, -23}}, -23},
        {{{20, -33}}, -33},
        {{{10, -36}, {60, -23}, {10, -36}}, -23},
        {{{10, -72}, {10, -36}, {60, -23}, {10, -36}, {10, -72}}, -23},
        {{{20, -26}, {20.1, -20}, {20, -26}}, -23},
    };
    const auto play_tone = [](LoudnessMeter& meter, double seconds, std::vector<double> levels) {
        const auto channels = static_cast<int>(levels.size());
        auto hop = tones<float>(std::vector(channels, 1'000.0 / rate), rate / 10, 1);
        for (double& level : levels) level = std::pow(10, level / 20);
        for (std::size_t i = 0; i < hop.samples.size(); ++i)
            hop.samples[i] *= static_cast<float>(levels[i % channels]);
        for (auto hops = std::lround(10 * seconds); hops > 0; --hops) meter.add(hop.view());
    };
    for (const auto& [parts, expected] : cases) {
        LoudnessMeter meter{rate, 2};
        for (const auto [seconds, db] : parts) play_tone(meter, seconds, {db, db});
        EXPECT_NEAR(meter.lufs(), expected, 0.1);
    }
    LoudnessMeter surround{rate, 5};
    play_tone(surround, 20, {-28, -28, -24, -30, -30});
    EXPECT_NEAR(surround.lufs(), -23, 0.1);
}

TEST_P(EveryRuntime, LoudnessIsTheStandardsForEveryClip) {
    // Shorter than a hop, shorter than a block, on either side of a block's end, and longer.
    const Audio<float> audio[] = {programme(1, 700, 1),    programme(2, 19'199, 2),
                                  programme(2, 24'000, 3), programme(1, 28'799, 4),
                                  programme(6, 60'000, 5), programme(2, 140'001, 6)};
    std::vector<LoudnessClip> clips;
    for (const auto& each : audio) clips.push_back({placed(each), rate});
    clips.push_back({.input = clips.back().input, .rate = rate, .channels = 1});
    const auto results = measure_loudness(detail::Access::chain_on(runtime_, {}, {}), clips);
    for (std::size_t i = 0; i < std::size(audio); ++i) {
        const double expected = standard_lufs(audio[i], loudness_weights(audio[i].channels));
        EXPECT_THAT(results[i], testing::ElementsAre(testing::DoubleNear(expected, filters_lu)));
        EXPECT_NEAR(metered(audio[i]), results[i][0], 1e-4) << i;
    }
    EXPECT_EQ(measure_loudness(detail::Access::chain_on(runtime_, {}, 200'000), clips), results)
        << "in small pieces";
    ASSERT_EQ(results.back().size(), 2U);
    EXPECT_NEAR(results.back()[1], standard_lufs(audio[5].channel(1), {1}), filters_lu);
}

TEST_P(EveryRuntime, LoudnessIsOfAChainsOutput) {
    std::vector<float> echo(9'000);
    echo.front() = 0.2F;
    echo.back() = 1;
    const ResponsePath path{0, 0, echo};
    const std::vector chain{Processor::resampler({44'100, rate}),
                            Processor::convolver({1, 1, {&path, 1}, rate}, {1}),
                            Processor::mix(rate, {{1}, {0.5}})};
    const std::vector<float> weights{0.5, 2};
    const BatchChain batch = detail::Access::chain_on(runtime_, {}, {});
    for (const Frames frames : {5'880, 29'400}) {
        const ChainClip whole{placed(noise(1, frames)), chain};
        const auto output = fetch<float>(batch.run({&whole, 1}).front());
        const LoudnessClip clips[] = {{whole.input, 44'100, chain, 0, weights, false},
                                      {whole.input, 44'100, chain, 0, weights, true}};
        const auto results = measure_loudness(batch, clips);
        EXPECT_NEAR(results[0][0], standard_lufs(output.cut(0, frames * rate / 44'100), weights),
                    filters_lu);
        EXPECT_NEAR(results[1][0], standard_lufs(output, weights), filters_lu);
    }
}

TEST(Loudness, IsTheSameAtAnyRate) {
    for (const double hz : {40.0, 997.0, 3'000.0}) {
        const double expected = standard_lufs(tones<float>({hz / rate}, rate), {1});
        for (const std::int64_t other : {8'000, 11'025, 44'100, 192'000}) {
            const auto tone = tones<float>({hz / static_cast<double>(other)}, other);
            // The bilinear transform bends the shelf where it nears half the rate.
            EXPECT_NEAR(metered(tone, other), expected, other < 44'100 ? 0.25 : 0.01) << other;
            EXPECT_NEAR(measured({view_of(tone), other}), metered(tone, other), 1e-4) << other;
        }
    }
}

TEST(Loudness, OfNothingAudibleIsMinusInfinity) {
    for (const Frames frames : {0, 1'000, 30'000}) {
        for (const double level : {0.0, 3e-4}) {
            const auto quiet = tones<float>({0.02}, frames, level);
            EXPECT_EQ(metered(quiet), -HUGE_VAL);
            EXPECT_EQ(measured({view_of(quiet), rate}), -HUGE_VAL);
        }
    }
}

TEST(Loudness, ANanSpoilsItUnlessItIsInTheLfe) {
    auto audio = noise(6, 20'000);
    const double clean = measured({view_of(audio), rate});
    audio.at(19'999, 3) = NAN;
    EXPECT_EQ(measured({view_of(audio), rate}), clean);
    audio.at(19'999, 2) = NAN;
    EXPECT_TRUE(std::isnan(measured({view_of(audio), rate})));
}

TEST(Loudness, WeightsFollowTheLayout) {
    using testing::ElementsAre;
    EXPECT_THAT(loudness_weights(3), ElementsAre(1, 1, 1));
    EXPECT_THAT(loudness_weights(6), ElementsAre(1, 1, 1, 0, 1.41F, 1.41F));
    EXPECT_THAT(loudness_weights(8), ElementsAre(1, 1, 1, 0, 1, 1, 1.41F, 1.41F));
    EXPECT_THAT(loudness_weights(4, 0xB), ElementsAre(1, 1, 0, 1));
    EXPECT_THAT(loudness_weights(6, 0x60F), ElementsAre(1, 1, 1, 0, 1.41F, 1.41F));
}

TEST(Loudness, HoursOfBlocksAreMergedWithNoHarm) {
    detail::GatedMean mean{rate};
    std::vector<double> hops, powers;
    for (int hop = 0; hop < 300'000; ++hop) {
        hops.push_back(std::pow(10, -4 + 4 * std::sin(hop * 0.01)));
        mean.add(hops.back() * 4'800, 4'800);
        if (hop >= 3) powers.push_back(std::accumulate(hops.end() - 4, hops.end(), 0.0) / 4);
    }
    // 0.0433 dB is the gain that the cookbook's high-pass lacks.
    EXPECT_NEAR(mean.lufs(), gated(powers) + 0.0433, 0.002);
}

TEST(Loudness, SaysWhatIsWrong) {
    const auto says = [](const char* text) {
        return testing::ThrowsMessage<ConfigError>(testing::HasSubstr(text));
    };
    const auto audio = noise(3, 10);
    const ArrayView view = view_of(audio);
    const std::vector gain{Processor::gain(44'100)};
    const std::vector<float> two{1, 1}, negative{1, -1, 1};
    EXPECT_THAT([&] { measured({view, 1'000}); }, says("clip 0: for loudness, the rate"));
    EXPECT_THAT([&] { measured({view, rate, gain}); }, says("takes 44100 Hz"));
    EXPECT_THAT([&] { measured({view, rate, {}, 2}); }, says("3 rows"));
    EXPECT_THAT([&] { measured({view, rate, {}, 0, two}); }, says("2 weights for 3"));
    EXPECT_THAT([&] { measured({view, rate, {}, 0, negative}); }, says("weight"));
    const std::vector stereo{Processor::mix(rate, {{1, 1}})};
    const LoudnessClip clips[] = {{view, rate}, {view, rate, stereo}};
    EXPECT_THAT([&] { return measure_loudness(BatchChain{}, clips); }, says("clip 1: processor 0"));
    EXPECT_THAT([&] { LoudnessMeter(rate, 0); }, says("channels"));
    EXPECT_THAT([&] { LoudnessMeter(rate, 2).add(audio.view()); }, says("2 channels"));
}

}  // namespace
}  // namespace sincline::test
