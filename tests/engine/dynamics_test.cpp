// Gates, compressors and limiters: against their references, and by what can be measured of them.
#include <gmock/gmock.h>
#include <sincline/batch_chain.hpp>

#include "engine/core/access.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/dynamics_reference.hpp"
#include "tests/support/play.hpp"
#include "tests/support/responses.hpp"
#include "tests/support/runtime.hpp"

namespace sincline::test::dynamics {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::int64_t rate = 48'000;
constexpr Frames ms = rate / 1000;
constexpr double pi = std::numbers::pi;

template <class Wave>
Audio<float> mono(Frames frames, Wave wave) {
    Audio<float> audio{1, frames};
    for (Frames f = 0; f < frames; ++f) audio.at(f) = static_cast<float>(wave(f));
    return audio;
}

/// Noise whose level jumps between -70 and +14 dB, at other times in each channel.
Audio<float> bursts(int channels, Frames frames, Frames length = 1'500) {
    Audio<float> audio = noise(channels, frames);
    constexpr float levels[] = {1, 1e-3F, 6e-4F, 1e-3F, 10, 0.1F, 2e-3F};
    for (Frames f = 0; f < frames; ++f) {
        for (int c = 0; c < channels; ++c) audio.at(f, c) *= levels[(f + 97 * c) / length % 7];
    }
    return audio;
}

/// Silence on each side of a reference's input, since that starts settled and looks ahead.
constexpr Frames margin = 2'048;

Channels rows_of(const Audio<float>& audio, int first, int count) {
    Channels rows(count, Row(audio.frames() + 2 * margin));
    for (int c = 0; c < count; ++c) {
        for (Frames f = 0; f < audio.frames(); ++f) rows[c][margin + f] = audio.at(f, first + c);
    }
    return rows;
}

struct Subject {
    Processor processor;
    Row (*gain)(const Channels&, double, const Curves&);
    int linked;

    [[nodiscard]] Curves steady() const {
        Curves curves;
        for (const Parameter& each : processor.parameters()) curves.push_back({each.initial});
        return curves;
    }

    [[nodiscard]] Audio<double> reference(const Audio<float>& input, const Curves& curves) const {
        Audio<double> output{input.channels, input.frames()};
        for (int first = 0; first < input.channels; first += linked) {
            const Row gains = gain(rows_of(input, first, linked), processor.in_rate(), curves);
            for (Frames f = 0; f < input.frames(); ++f) {
                for (int c = first; c < first + linked; ++c)
                    output.at(f, c) = input.at(f, c) * gains[margin + f];
            }
        }
        return output;
    }
};

Subject subject(std::int64_t its_rate, int linked, const GateSpec& spec) {
    return {Processor::gate(its_rate, linked, spec), gate_gain, linked};
}
Subject subject(std::int64_t its_rate, int linked, const CompressorSpec& spec) {
    return {Processor::compressor(its_rate, linked, spec), compressor_gain, linked};
}
Subject subject(std::int64_t its_rate, int linked, const LimiterSpec& spec) {
    const auto gain = [](const Channels& channels, double at, const Curves& curves) {
        return limiter_gain(channels, at, curves, -margin);
    };
    return {Processor::limiter(its_rate, linked, spec), gain, linked};
}

std::vector<Subject> all_three(int linked) {
    return {subject(rate, linked, GateSpec{-30, 6, 2, 10, 15}),
            subject(rate, linked, CompressorSpec{-25, 5, 9, 3, 40}),
            subject(rate, linked, LimiterSpec{-10, 20})};
}

class DynamicsKernel : public OnTarget {
protected:
    void SetUp() override {
        if (GetParam().backend == Backend::opencl) GTEST_SKIP() << "it has no kernel";
        OnTarget::SetUp();
    }

    [[nodiscard]] static Audio<float> run(const Processor& processor, const Audio<float>& input) {
        const ChainClip clips[] = {{view_of(input), {&processor, 1}}};
        return fetch<float>(BatchChain{{.backend = GetParam().backend}}.run(clips).front());
    }

    [[nodiscard]] static Engine engine_for(const Processor& processor, int channels) {
        return Engine{{processor}, on_target({.channels = channels, .block_frames = 64})};
    }
};

/// For what does not depend on the instruction set.
class Dynamics : public DynamicsKernel {};

const auto target_name = [](const auto& each) { return each.param.name; };
INSTANTIATE_TEST_SUITE_P(On, DynamicsKernel, testing::ValuesIn(kernel_targets()), target_name);
INSTANTIATE_TEST_SUITE_P(On, Dynamics, testing::ValuesIn(with_gpus({{"cpu"}})), target_name);

/// Only float rounding separates a kernel from its reference.
constexpr double reference_db = -115;

TEST_P(DynamicsKernel, EachInstanceFollowsTheReference) {
    const auto input = bursts(6, 8'000, 1'000);
    for (const Subject& each : all_three(3)) {
        EXPECT_LT(error_db(run(each.processor, input), each.reference(input, each.steady())),
                  reference_db);
    }
}

TEST_P(DynamicsKernel, EveryParameterGlides) {
    const auto input = bursts(2, 12'000);
    for (const Subject& each : all_three(2)) {
        Engine engine = engine_for(each.processor, 2);
        Curves curves = each.steady();
        for (int p = 0; p < std::ssize(curves); ++p) {
            const Frames begin = 700 + 1'111 * p, length = 6'000;
            const double from = curves[p][0], to = 3 * from;
            ASSERT_EQ(engine.set_parameter({0, p, static_cast<float>(to), begin, length}),
                      Status::ok);
            curves[p].resize(margin + begin, from);
            for (Frames f = 0; f <= length; ++f)
                curves[p].push_back(from + (to - from) * f / length);
        }
        EXPECT_LT(error_db(play(engine, input, random_blocks(300, 1), Caller::offline),
                           each.reference(input, curves)),
                  reference_db);
    }
}

TEST_P(Dynamics, TheLongestTimesAndTheShortestAreExact) {
    const auto input = bursts(1, 400'000, 50'000), brief = bursts(1, 8'000, 1'000);
    const std::pair<Subject, const Audio<float>&> cases[] = {
        {subject(768'000, 1, GateSpec{-30, 0, 1'000, 30, 5'000}), input},
        {subject(768'000, 1, CompressorSpec{-60, 1'000, 48, 1'000, 5'000}), input},
        {subject(768'000, 1, CompressorSpec{-120, 20, 0, 0, 5'000}), input},
        {subject(768'000, 1, LimiterSpec{-60, 5'000}), input},
        {subject(8'000, 1, GateSpec{-30, 40, 0, 0, 0}), brief},
        {subject(100, 1, GateSpec{-10, 1, 30, 0, 100}), brief},
        {subject(8'000, 1, CompressorSpec{-30, 8, 0, 0, 0}), brief},
        {subject(8'000, 1, LimiterSpec{-20, 1}), brief},
        {subject(96'000, 1, LimiterSpec{-20, 10}), brief}};
    for (const auto& [each, audio] : cases) {
        EXPECT_LT(error_db(run(each.processor, audio), each.reference(audio, each.steady())), -105)
            << each.processor.in_rate() << " " << each.processor.parameters()[1].name;
    }
}

TEST_P(Dynamics, TheLoudestOfAThousandChannelsSetsTheGainOfAll) {
    const auto loud = bursts(1, 600, 100);
    Audio<float> wide{max_channels, loud.frames(), 1e-9F};
    for (Frames f = 0; f < loud.frames(); ++f) wide.at(f, 777) = loud.at(f);
    for (int i = 0; i < 3; ++i) {
        const auto alone = run(all_three(1)[i].processor, loud);
        const auto linked = run(all_three(max_channels)[i].processor, wide);
        EXPECT_LT(error_db(linked.channel(777), alone), reference_db);
        for (Frames f = 0; f < loud.frames(); ++f)
            ASSERT_NEAR(linked.at(f, 5) * 1e9, alone.at(f) / loud.at(f), 1e-5) << f;
    }
}

TEST_P(Dynamics, ClipsOfAnyKindAndLengthShareACallAndMayBeCutAnywhere) {
    const auto input = bursts(4, 20'000, 700);
    const std::vector subjects = all_three(2);
    const BatchChain batch{{.backend = GetParam().backend}};
    std::vector<ChainState> states(subjects.size());
    std::vector<Audio<float>> wholes;
    wholes.reserve(subjects.size());
    for (const Subject& each : subjects) wholes.push_back(run(each.processor, input));
    Frames first = 0;
    for (const Frames frames : {1, 100, 27, 5'000, 3, 14'000}) {
        std::vector<ChainClip> clips;
        clips.reserve(subjects.size());
        for (std::size_t i = 0; i < subjects.size(); ++i) {
            clips.push_back({view_of(input),
                             {&subjects[i].processor, 1},
                             Range{first, frames},
                             {},
                             &states[i]});
        }
        const auto results = batch.run(clips);
        for (std::size_t i = 0; i < subjects.size(); ++i)
            EXPECT_TRUE(same_bits(fetch<float>(results[i]), wholes[i].cut(first, frames))) << i;
        // A state may go on from there on the CPU.
        for (std::size_t i = 0; i < subjects.size(); ++i) {
            ChainState copy = states[i];
            clips[i].range = Range{first + frames, 500};
            clips[i].state = &copy;
            const auto next = BatchChain{{.backend = Backend::cpu}}.run({&clips[i], 1});
            EXPECT_LT(error_db(fetch<float>(next[0]), wholes[i].cut(first + frames, 500)), -110);
        }
        first += frames;
    }
}

class DynamicsClips : public OnRuntime {};
INSTANTIATE_TEST_SUITE_P(On, DynamicsClips, testing::Values("cpu", "cuda", "cuda_as_oldest"),
                         [](const auto& each) { return each.param; });

TEST_P(DynamicsClips, ShortLaunchesAndSmallWavesChangeNoBit) {
    const auto input = bursts(4, 150'000);
    for (const Subject& each : all_three(2)) {
        const auto run = [&](const BatchChain& batch, std::optional<Range> range) {
            const ChainClip clips[] = {{placed(input), {&each.processor, 1}, range}};
            return fetch<float>(batch.run(clips).front());
        };
        const auto whole = run(BatchChain{{.backend = place().backend}}, {});
        for (const std::int64_t wave_bytes : {1 << 14, 1 << 28}) {
            const BatchChain batch = detail::Access::chain_on(runtime_, {}, wave_bytes);
            EXPECT_TRUE(same_bits(run(batch, {}), whole));
            EXPECT_TRUE(same_bits(run(batch, Range{70'001, 70'000}), whole.cut(70'001, 70'000)));
        }
    }
}

TEST_P(Dynamics, AStageInDoublesMayFollow) {
    const auto input = bursts(2, 3'000, 400);
    const Processor best = Processor::resampler({rate, rate / 2, Quality::best});
    for (const Subject& each : all_three(2)) {
        const auto live = [&](const std::vector<Processor>& chain, const Audio<float>& audio) {
            Engine engine{chain, on_target({.block_frames = 64})};
            return play(engine, audio, blocks_of(50), Caller::offline);
        };
        EXPECT_LT(error_db(live({each.processor, best}, input),
                           live({best}, live({each.processor}, input))),
                  reference_db);
    }
}

TEST_P(DynamicsKernel, ABadSampleInAClipIsNotListenedTo) {
    for (const Subject& each : all_three(1)) {
        auto clean = bursts(1, 3'000), spoilt = clean;
        for (const auto& [frame, bad] : {std::pair{500, NAN}, {900, -INFINITY}, {2'999, 1e35F}}) {
            spoilt.at(frame) = bad;
            clean.at(frame) = 0;
        }
        auto output = run(each.processor, spoilt);
        EXPECT_TRUE(std::isnan(output.at(500)));
        for (const int frame : {500, 900, 2'999}) output.at(frame) = 0;
        EXPECT_EQ(output.samples, run(each.processor, clean).samples);
    }
}

TEST_P(Dynamics, AGateOpensHoldsAndClosesOnTime) {
    // Below the threshold, above it, within the hysteresis, and below that.
    const auto input = mono(400 * ms, [](Frames f) {
        return factor_of(f < 50 * ms ? -41 : f < 100 * ms ? -39 : f < 200 * ms ? -45 : -47);
    });
    const auto output = run(Processor::gate(rate, 1, {-40, 6, 10, 60, 80}), input);
    const auto part = [](const Audio<float>& audio, Frames from, Frames to) {
        return audio.cut(from * ms, (to - from) * ms).samples;
    };
    EXPECT_THAT(part(output, 0, 50), testing::Each(0));
    EXPECT_NEAR(output.at(55 * ms - 1) / input.at(55 * ms), 0.5, 1e-4);
    EXPECT_EQ(part(output, 60, 260), part(input, 60, 260));
    EXPECT_NEAR(output.at(300 * ms - 1) / input.at(300 * ms), 0.5, 1e-4);
    EXPECT_THAT(part(output, 340, 400), testing::Each(0));
}

TEST_P(Dynamics, AGateClosesOnceOnALowNoteThatDiesAway) {
    const auto note = mono(rate, [](Frames f) {
        const double phase = 2 * pi * 41.2 * f / rate;
        return factor_of(-60.0 * f / rate) * (std::sin(phase) + 0.6 * std::cos(2 * phase));
    });
    const auto output = run(Processor::gate(rate, 1, {-30, 0, 0, 0, 0}), note);
    int changes = 0;
    for (Frames f = 1; f < rate; ++f) changes += (output.at(f) == 0) != (output.at(f - 1) == 0);
    EXPECT_EQ(changes, 1);
}

TEST_P(Dynamics, AGateListensBeforeAChainAndActsAfterIt) {
    const GateSpec spec{-30, 6, 2, 10, 15};
    const auto input = bursts(2, 6'500).cut(-300, 6'800);  // with room for a resampler's ring
    for (const std::int64_t end_rate : {rate, rate * 2 / 3}) {
        const Processor resampler = Processor::resampler({rate, end_rate});
        const std::vector around{Processor::gain(rate, 40),
                                 Processor::convolver(random_response(2, 2, 4'000)), resampler};
        const Processor gate = Processor::gate(rate, 2, spec, around);
        EXPECT_EQ(gate.parameters()[0].name, "threshold_db");
        EXPECT_EQ(gate.parameters()[5].name, "around.0.db");
        // The room outlasts the input, and so does the gate's hold.
        const auto wet = run(Processor::series(around), input);
        const auto key = run(resampler, input.cut(0, 12'000));
        const Row gain = gate_gain(rows_of(key, 0, 2), end_rate, subject(rate, 2, spec).steady());
        Audio<double> expected{2, wet.frames()};
        for (Frames f = 0; f < wet.frames(); ++f) {
            for (int c = 0; c < 2; ++c) expected.at(f, c) = wet.at(f, c) * gain[margin + f];
        }
        EXPECT_LT(error_db(run(gate, input), expected), reference_db) << end_rate;
    }
}

TEST_P(DynamicsKernel, ACompressorHasItsCurve) {
    const std::pair<double, double> points[] = {{-60, -60},   {-24, -24}, {-20, -20.75},
                                                {-16, -19.0}, {0, -15},   {100, 10}};
    const auto input = mono(6, [&](Frames f) { return factor_of(points[f].first); });
    const auto output = run(Processor::compressor(rate, 1, {-20, 4, 8, 0, 0}), input);
    for (Frames f = 0; f < 6; ++f) EXPECT_NEAR(decibels(output.at(f)), points[f].second, 1e-4);
}

TEST_P(Dynamics, ACompressorsTimesAreTimeConstantsInDecibels) {
    const auto input = mono(200 * ms, [](Frames f) { return f < 100 * ms ? 1 : 0.001; });
    const auto reduction = [&](float attack_ms, float release_ms, Frames frame) {
        const auto output =
            run(Processor::compressor(rate, 1, {-40, 2, 0, attack_ms, release_ms}), input);
        return decibels(input.at(frame) / output.at(frame));
    };
    EXPECT_NEAR(reduction(10, 500, 10 * ms - 1), 20 * (1 - std::exp(-1)), 0.01);
    EXPECT_NEAR(reduction(0, 50, 150 * ms - 1), 20 * std::exp(-1), 0.01);
}

TEST_P(DynamicsKernel, WhatNeedsNoReductionKeepsItsBits) {
    const auto input = noise(2, 2'000);
    for (const Processor& idle :
         {Processor::compressor(rate, 2, {.threshold_db = -100, .ratio = 1}),
          Processor::compressor(rate, 2, {.threshold_db = -3, .knee_db = 6}),
          Processor::limiter(rate, 2, {.ceiling_db = 1})}) {
        EXPECT_TRUE(same_bits(run(idle, input), input));
    }
    // Just below the ceiling, 8 release times after a peak 20 dB above it.
    const auto tone = mono(200 * ms, [](Frames f) {
        return std::sin(f * 0.05) * factor_of(f < 20 * ms ? 19 : -1.025);
    });
    EXPECT_TRUE(same_bits(run(Processor::limiter(rate, 1, {-1, 20}), tone).cut(180 * ms, 15 * ms),
                          tone.cut(180 * ms, 15 * ms)));
}

/// In dB: by 16 times oversampling with a sinc of 256 taps, and by the meter of ITU-R BS.1770.
std::pair<double, double> true_peaks(const Audio<float>& audio) {
    static const std::vector phases = [] {
        std::vector<Interpolator> made;
        for (int i = 1; i < 16; ++i) made.emplace_back(128, 10, i / 16.0);
        return made;
    }();
    const Row row = rows_of(audio, 0, 1).front();
    double exact = std::abs(audio.at(loudest_frame(audio))), metered = 0;
    for (Frames f = margin - 20; f < margin + audio.frames() + 20; ++f) {
        const double near = metered_peak(row, f);
        metered = std::max(metered, near);
        if (near < exact / 2) continue;
        for (const Interpolator& phase : phases) exact = std::max(exact, std::abs(phase(row, f)));
    }
    return {decibels(exact), decibels(metered)};
}

TEST_P(Dynamics, ALimiterHoldsTruePeaksAtItsCeiling) {
    const auto white = noise(1, 6'000);
    const auto tone = [](double cycles) {
        return mono(3'000, [=](Frames f) { return 10 * std::sin(2 * pi * cycles * f + pi / 4); });
    };
    const auto music = [](Frames f) {
        return 10 * std::clamp(std::sin(f * 0.013) + std::sin(f * 0.071) + std::sin(f * 0.29), -1.0,
                               1.0);
    };
    // How far below the ceiling each may stay. The more lies near the Nyquist frequency, the less
    // is known of its peaks.
    const std::tuple<const char*, Audio<float>, double> cases[] = {
        {"a quarter of the rate", tone(0.25), 0.3},
        {"nearly that", tone(0.2501), 0.3},
        {"an eighth", tone(0.125), 0.3},
        {"20 kHz", tone(20.0 / 48), 0.5},
        {"bass", tone(0.001), 0.1},
        {"clipped music", mono(6'000, music), 0.3},
        {"white noise", mono(6'000, [&](Frames f) { return 20 * white.at(f); }), 1},
        {"bursts", bursts(1, 7'000, 333), 1},
        {"impulses", mono(6'000, [](Frames f) { return f % 1'001 == 0 ? 10 : 0; }), 0.5}};
    for (const auto& [name, input, below] : cases) {
        const auto output = run(Processor::limiter(rate, 1, {-1}), input);
        const auto [exact, metered] = true_peaks(output);
        EXPECT_LE(std::abs(output.at(loudest_frame(output))), factor_of(-1)) << name;
        EXPECT_LT(exact, -1 + 0.02) << name;
        EXPECT_LT(metered, -1 + 0.02) << name;
        EXPECT_GT(exact, -1 - below) << name;
    }
}

TEST_P(Dynamics, ALimiterHardlyDistortsBass) {
    const auto input =
        mono(rate / 2, [](Frames f) { return 4 * std::sin(2 * pi * 50 * f / rate); });
    const auto late = run(Processor::limiter(rate, 1, {}), input).cut(300 * ms, 100 * ms);
    auto scaled = input.cut(300 * ms, 100 * ms);
    const float gain = std::abs(late.at(loudest_frame(late))) / 4;
    for (float& sample : scaled.samples) sample *= gain;
    EXPECT_LT(error_db(late, scaled), -45);
}

TEST_P(DynamicsKernel, NoSampleExceedsACeilingFromTheStartOrWhileItGlides) {
    for (const float level : {3.0F, 1e29F}) {
        const auto input = mono(3'000, [&](Frames f) { return f % 500 < 300 ? level : 0; });
        Engine engine = engine_for(Processor::limiter(rate, 1, {0, 1}), 1);
        EXPECT_LE(engine.latency_frames(), 2 * ms + 2 * 64);
        ASSERT_EQ(engine.set_parameter({0, 0, -60, 1'000, 1'000}), Status::ok);
        const auto output = play(engine, input, random_blocks(100, 1), Caller::offline);
        for (Frames f = 0; f < output.frames(); ++f) {
            const double ceiling_db = -0.06 * std::clamp<Frames>(f - 2 * ms - 1'000, 0, 1'000);
            ASSERT_LE(output.at(f), factor_of(ceiling_db)) << f;
        }
    }
}

TEST(DynamicsSettings, ABadOneIsNamed) {
    const auto refuses = [](auto make, const char* words) {
        EXPECT_THAT(make, ThrowsMessage<ConfigError>(HasSubstr(words)));
    };
    refuses([] { return Processor::gate(rate, 1, {.hold_ms = -1}); }, "hold_ms");
    refuses([] { return Processor::compressor(rate, 1, {.ratio = 0.5F}); }, "ratio");
    refuses([] { return Processor::limiter(rate, 1, {.ceiling_db = NAN}); }, "ceiling_db");
    refuses([] { return Processor::limiter(0, 1, {}); }, "rate");
    refuses([] { return Processor::compressor(rate, max_channels + 1, {}); }, "channels");
    refuses([] { return Processor::limiter(rate, 2, {}).outputs(3); }, "channels");
    refuses([] { return Processor::gate(rate, 1, {}, std::array{Processor::gain(8'000)}); },
            "8000");
}

}  // namespace
}  // namespace sincline::test::dynamics
