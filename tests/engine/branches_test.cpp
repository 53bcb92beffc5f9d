// Processors that hold others: series, branches and oversampling.
#include <gmock/gmock.h>
#include <sincline/batch_chain.hpp>
#include <sincline/loudness.hpp>

#include <complex>

#include "tests/support/amp_models.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"
#include "tests/support/responses.hpp"
#include "tests/support/runtime.hpp"

namespace sincline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Branches = std::vector<std::vector<Processor>>;

constexpr std::int64_t group_rate = 48'000;

Audio<float> as_clip(const std::vector<Processor>& chain, const Audio<float>& input) {
    const ChainClip clip{view_of(input), chain, Range{0, input.frames()}};
    return fetch<float>(BatchChain{}.run({&clip, 1}).front());
}

TEST(Branches, DryOnesAddUpExactly) {
    const Processor twice = Processor::parallel(group_rate, 2, Branches{{}, {}});
    const Processor unity = Processor::gain(group_rate);
    const std::vector chain{unity, twice, unity,
                            Processor::parallel(group_rate, 2, Branches{{}, {twice}, {unity}})};
    const Audio<float> input = noise(2, 500);
    Audio<float> expected = input;
    for (float& sample : expected.samples) sample = (2 * sample + 4 * sample) + 2 * sample;
    Engine engine{chain, {.backend = Backend::cpu, .direct_on_cpu = true}};
    EXPECT_EQ(engine.latency_frames(), 0);
    EXPECT_TRUE(
        same_bits(play(engine, input, random_blocks(70, 1), Caller::audio_thread), expected));
    EXPECT_TRUE(same_bits(as_clip(chain, input), expected));
}

TEST(Branches, TheLongestSetsTheLatencyAndTheTail) {
    const auto room = [](Frames taps) {
        return Processor::convolver(random_response(1, 1, taps), {1});
    };
    const Processor limiter = Processor::limiter(group_rate, 1, {});
    const std::vector chain{
        Processor::parallel(group_rate, 1, Branches{{room(300), room(100)}, {limiter, room(350)}})};
    const EngineConfig direct{.channels = 1, .backend = Backend::cpu, .direct_on_cpu = true};
    const Engine engine{chain, direct};
    EXPECT_EQ(engine.latency_frames(), Engine({limiter}, direct).latency_frames());
    EXPECT_EQ(engine.tail_frames(), engine.latency_frames() + 299 + 99);
    EXPECT_EQ(BatchChain::output_shape({view_of(noise(1, 10)), chain}).frames, 10 + 299 + 99);
}

TEST(Branches, ParametersAreNamedByTheirPlace) {
    const Processor gain = Processor::gain(group_rate);
    const Processor nested = Processor::series(std::vector{gain, gain});
    const Processor all = Processor::parallel(group_rate, 1, Branches{{gain}, {}, {gain, nested}});
    std::vector<std::string> names;
    for (const Parameter& parameter : all.parameters()) names.push_back(parameter.name);
    EXPECT_THAT(names, ElementsAre("0.0.db", "2.0.db", "2.1.0.db", "2.1.1.db"));
    Engine engine{{all}, {.channels = 1, .backend = Backend::cpu}};
    EXPECT_EQ(engine.set_parameter({.parameter = 3}), Status::ok);
    EXPECT_EQ(engine.set_parameter({.parameter = 4}), Status::bad_parameter);
}

TEST(Branches, ThoseThatCannotBeSummedAreRefused) {
    const auto refuses = [](const Branches& branches, const char* why) {
        EXPECT_THAT([&] { return Processor::parallel(group_rate, 2, branches); },
                    ThrowsMessage<ConfigError>(HasSubstr(why)));
    };
    refuses({}, "the number of branches");
    refuses(Branches(max_branches + 1), "the number of branches");
    refuses({{}, {Processor::resampler({group_rate, 16'000})}}, "branch 1 ends at 16000 Hz");
    refuses({{}, {Processor::gain(44'100)}}, "processor 1.0 takes 44100 Hz");
    refuses({{}, {Processor::convolver(random_response(2, 3, 9), {1})}},
            "branch 1 gives 3 channels");
    refuses(Branches(2, std::vector(max_processors / 2, Processor::gain(group_rate))),
            "at most 128");
}

// Short enough for a simulator.
TEST_P(EveryBackend, AMonoBranchIsHeardInEveryChannelAndMeasured) {
    const std::vector chain{Processor::parallel(
        group_rate, 3, Branches{{Processor::mix(group_rate, {{0, 1, 0}})}, {}})};
    const Audio<float> input = noise(3, 300);
    Audio<float> expected = input;
    for (Frames f = 0; f < input.frames(); ++f) {
        for (int c = 0; c < 3; ++c) expected.at(f, c) += input.at(f, 1);
    }
    {
        // A simulator runs one kernel at a time, so the worker must be gone before the batch.
        Engine engine{chain, on_target({.channels = 3, .block_frames = 128})};
        EXPECT_TRUE(same_bits(play(engine, input, blocks_of(128), Caller::offline), expected));
    }
    const LoudnessClip clip{view_of(input), group_rate, chain};
    LoudnessMeter meter{group_rate, 3};
    meter.add(expected.view());
    EXPECT_NEAR(measure_loudness(BatchChain{{.backend = GetParam().backend}}, {&clip, 1})[0][0],
                meter.lufs(), 1e-3);
}

TEST_P(EveryBackend, AResponseIsSwappedWithinABranch) {
    const Response first = random_response(1, 1, 200, 1), second = random_response(1, 1, 150, 2);
    const auto beside_dry = [](const Response& response) {
        return std::vector{Processor::parallel(
            group_rate, 1, Branches{{}, {Processor::convolver(response, {200})}})};
    };
    Engine engine{beside_dry(first), on_target({.channels = 1, .block_frames = 64})};
    const Audio<float> input = noise(1, 4'000);
    const Blocks swapping = [&, block = 0]() mutable {
        if (++block == 20) engine.swap(0, second);
        return Frames{64};
    };
    const Audio<float> output = play(engine, input, swapping, Caller::offline);
    EXPECT_LT(error_db(output.cut(0, 1'000), as_clip(beside_dry(first), input).cut(0, 1'000)),
              -120);
    EXPECT_LT(
        error_db(output.cut(3'000, 1'000), as_clip(beside_dry(second), input).cut(3'000, 1'000)),
        -120);
}

TEST(Oversampling, AnAmpKeepsItsHarmonicsAndLosesItsAliases) {
    const AmpModel model = AmpModel::parse(nam::wavenet()).with_gains(24, 0);
    constexpr Frames length = 4'800, tone = 263;
    const auto input = tones<float>({static_cast<double>(tone) / length}, 3 * length);
    struct Spectrum {
        double third = 0, aliases = 0;
    };
    const auto spectrum_of = [&](const Processor& amp) {
        const Audio<float> output = as_clip({amp}, input).cut(length, length);
        Spectrum found;
        // The first aliases of the harmonics above the Nyquist frequency.
        for (const Frames harmonic : {3, 11, 13, 15, 17}) {
            std::complex<double> sum;
            for (Frames f = 0; f < length; ++f) {
                const auto turns = static_cast<double>(harmonic * tone * f % length) / length;
                sum += std::polar(1.0, 2 * std::numbers::pi * turns) * double{output.at(f)};
            }
            (harmonic == 3 ? found.third : found.aliases) += std::abs(sum);
        }
        return found;
    };
    const Processor raised = Processor::oversampled_amp(model, 8);
    const Spectrum plain = spectrum_of(Processor::amp(model)),
                   clean = spectrum_of(Processor::oversampled(group_rate, {&raised, 1}));
    EXPECT_NEAR(decibels(clean.third / plain.third), 0, 0.1);
    EXPECT_LT(decibels(clean.aliases / plain.aliases), -40);
}

TEST(Oversampling, AChainAtAnotherRateIsRefused) {
    for (const std::int64_t rate : {group_rate, 100'000 + group_rate, 17 * group_rate}) {
        const Processor gain = Processor::gain(rate);
        EXPECT_THAT([&] { return Processor::oversampled(group_rate, {&gain, 1}); },
                    ThrowsMessage<ConfigError>(HasSubstr("2 to 16 times 48000 Hz")));
    }
}

}  // namespace
}  // namespace sincline::test
