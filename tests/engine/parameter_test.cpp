// Parameter changes, heard through a gain.
#include <gmock/gmock.h>
#include <sincline/batch_chain.hpp>
#include <sincline/clock_bridge.hpp>

#include <thread>

#include "tests/support/amp_models.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"
#include "tests/support/responses.hpp"
#include "tests/support/runtime.hpp"

namespace sincline::test {
namespace {

constexpr std::int64_t rate = 48'000;
constexpr float mute = -std::numeric_limits<float>::infinity();
constexpr EngineConfig direct{
    .channels = 1, .block_frames = 64, .backend = Backend::cpu, .direct_on_cpu = true};

double factor(double db) {
    return std::pow(10, db / 20);
}

Audio<float> play_ones(Engine& engine, Frames frames) {
    return play(engine, Audio<float>{1, frames, 1}, blocks_of(64), Caller::audio_thread);
}

TEST_P(EveryKernel, AGainFollowsItsChangesToTheFrame) {
    Engine engine{{Processor::gain(rate, -6)},
                  on_target({.channels = 3, .block_frames = 100, .rescue_budget = HUGE_VAL})};
    std::mt19937 random{1};
    std::vector<ParameterChange> changes;
    for (Frames frame = 0; frame < 5'000; frame += 1 + static_cast<Frames>(random() % 500)) {
        changes.push_back(
            {.value = random() % 8 == 0 ? mute : static_cast<float>(random() % 40) - 30,
             .frame = frame});
        if (random() % 2 == 0) changes.back().glide_frames = random() % 3 * 70;
    }
    auto shuffled = changes;
    std::ranges::shuffle(shuffled, random);
    for (const ParameterChange& change : shuffled)
        ASSERT_EQ(on_audio_thread([&] { return engine.set_parameter(change); }), Status::ok);

    const auto input = noise(3, 6'000);
    Audio<double> expected{3, input.frames()};
    double now = factor(-6), step = 0;
    Frames left = 0;
    auto next = changes.begin();
    for (Frames f = 0; f < input.frames(); ++f) {
        if (next != changes.end() && next->frame == f) {
            left = next->glide_frames.value_or(960);
            if (left == 0) now = factor(next->value);
            step = (factor(next->value) - now) / static_cast<double>(std::max<Frames>(left, 1));
            ++next;
        }
        for (int c = 0; c < 3; ++c) expected.at(f, c) = now * input.at(f, c);
        if (left-- > 0) now += step;
    }
    EXPECT_LT(error_db(play(engine, input, random_blocks(150, 2), Caller::offline), expected),
              -135);
    EXPECT_EQ(engine.stats().rescued_chunks, 0);
}

TEST_P(EveryKernel, AGainFeedsDoublesAndKeepsItsRingsFinite) {
    const Processor best = Processor::resampler({rate, 44'100, Quality::best});
    Engine engine{{Processor::gain(rate, 120), best}, on_target({.channels = 1})};
    Engine plain{{best}, direct};
    auto input = noise(1, 2'000), scaled = input;
    for (float& sample : scaled.samples) sample *= 1e6F;
    input.at(500) = 1e29F;
    scaled.at(500) = 0;
    EXPECT_LT(error_db(play(engine, input, blocks_of(64), Caller::offline),
                       play(plain, scaled, blocks_of(64), Caller::offline)),
              -135);
}

TEST_P(EveryKernel, AGainScalesClips) {
    const Processor gains[] = {Processor::gain(rate, -6), Processor::gain(rate, 9)};
    const Audio<float> inputs[] = {noise(3, 5'003), noise(1, 1)};
    const ChainClip clips[] = {{view_of(inputs[0]), {&gains[0], 1}},
                               {view_of(inputs[1]), {&gains[1], 1}}};
    const std::vector<Array> results = BatchChain{{.backend = GetParam().backend}}.run(clips);
    for (int i = 0; i < 2; ++i) {
        Audio<double> expected{inputs[i].channels, inputs[i].frames()};
        std::ranges::transform(inputs[i].samples, expected.samples.begin(),
                               [&](float x) { return x * factor(i == 0 ? -6 : 9); });
        EXPECT_LT(error_db(fetch<float>(results[i]), expected), -135);
    }
}

TEST(Parameters, AChangeGlidesUnlessTheStreamHasNotBegun) {
    Engine engine{{Processor::gain(rate)}, direct};
    ASSERT_EQ(engine.set_parameter({.value = -20}), Status::ok);
    EXPECT_THAT(play_ones(engine, 64).samples, testing::Each(0.1F));
    // However many come while no audio flows, the last one holds.
    for (int i = 2 * max_waiting_changes; i >= 0; --i)
        ASSERT_EQ(engine.set_parameter({.value = static_cast<float>(-i)}), Status::ok);
    const auto glide = play_ones(engine, 1'000);
    for (Frames f = 0; f < 1'000; ++f)
        ASSERT_NEAR(glide.at(f), std::min(0.1 + 0.9 * static_cast<double>(f) / 960, 1.0), 1e-7)
            << f;
}

TEST(Parameters, AChangeForThePastBeginsAtOnce) {
    Engine engine{{Processor::gain(rate)}, direct};
    play_ones(engine, 640);
    ASSERT_EQ(engine.set_parameter({.value = mute, .frame = 3, .glide_frames = 4}), Status::ok);
    EXPECT_THAT(play_ones(engine, 6).samples, testing::ElementsAre(1, 0.75, 0.5, 0.25, 0, 0));
}

TEST(Parameters, ChangesForOneFrameBeginInTheOrderOfSending) {
    Engine engine{{Processor::gain(rate)}, direct};
    for (int db = -40; db <= -20; ++db) {
        for (Frames frame = 100; frame-- > 0;)
            ASSERT_EQ(engine.set_parameter({0, 0, static_cast<float>(db), frame, 0}), Status::ok);
    }
    EXPECT_THAT(play_ones(engine, 100).samples, testing::Each(0.1F));
}

TEST(Parameters, ASeekEndsGlidesAndDropsWhatWaits) {
    Engine engine{{Processor::gain(rate)}, direct};
    ASSERT_EQ(engine.set_parameter({.value = -20, .frame = 10}), Status::ok);
    ASSERT_EQ(engine.set_parameter({.value = mute, .frame = 1'010}), Status::ok);
    play_ones(engine, 64);
    ASSERT_EQ(engine.seek(1'000), Status::ok);
    ASSERT_EQ(engine.set_parameter({.value = 0, .frame = 1'100, .glide_frames = 0}), Status::ok);
    const auto output = play_ones(engine, 200);
    EXPECT_THAT(output.cut(0, 100).samples, testing::Each(0.1F));
    EXPECT_THAT(output.cut(100, 100).samples, testing::Each(1));
}

TEST(Parameters, FramesAreThoseOfTheSideThatSetsThePace) {
    const auto first_silence = [](Pace pace, std::optional<double> ratio) {
        ResampleSpec spec{24'000, rate};
        if (ratio) spec.variable = RatioRange{2, 4};
        EngineConfig config = direct;
        config.pace = pace;
        Engine engine{{Processor::resampler(spec), Processor::gain(rate)}, config};
        EXPECT_EQ(ratio ? engine.set_ratio(*ratio) : Status::ok, Status::ok);
        EXPECT_EQ(engine.set_parameter({1, 0, mute, 1'000, 0}), Status::ok);
        const Audio<float> ones{1, 3'000, 1};
        Audio<float> output{1, pace == Pace::input ? engine.output_frames_for(3'000) : 3'000};
        EXPECT_EQ(engine.process(ones.view(), output.view()).status, Status::ok);
        const auto sound = std::ranges::find_if(output.samples.rbegin(), output.samples.rend(),
                                                [](float x) { return x != 0; });
        return output.samples.rend() - sound - engine.latency_frames();
    };
    EXPECT_EQ(first_silence(Pace::input, {}), 2'000);
    EXPECT_EQ(first_silence(Pace::input, 4), 4'000);
    EXPECT_EQ(first_silence(Pace::output, {}), 1'000);
    EXPECT_EQ(first_silence(Pace::output, 4), 1'000);
}

TEST(Parameters, WhatCannotBeDoneIsRefusedAndChangesNothing) {
    Engine engine{{Processor::resampler({rate, rate}), Processor::gain(rate)}, direct};
    for (const ParameterChange& change : {ParameterChange{0},
                                          {2},
                                          {-1},
                                          {1, 1},
                                          {1, -1},
                                          {1, 0, 121},
                                          {1, 0, std::nanf("")},
                                          {1, 0, -6, {}, -1},
                                          {1, 0, -6, {}, Frames{1} << 31}})
        EXPECT_EQ(engine.set_parameter(change), Status::bad_parameter);
    EXPECT_EQ(engine.set_parameter({1, 0, -6, -1}), Status::out_of_range);
    for (int i = 0; i < max_waiting_changes; ++i)
        ASSERT_EQ(engine.set_parameter({1, 0, 0, 10}), Status::ok);
    EXPECT_EQ(engine.set_parameter({1, 0, -6, 10}), Status::too_many_changes);
    EXPECT_THAT(play_ones(engine, 64).samples, testing::Each(1));
    EXPECT_EQ(engine.set_parameter({1, 0, -6, 100}), Status::ok);
    EXPECT_EQ((Engine{{Processor::resampler({rate, rate})}, direct}.set_parameter({})),
              Status::bad_parameter);
    EXPECT_THROW(static_cast<void>(Processor::gain(rate, std::nanf(""))), ConfigError);
}

TEST(Parameters, NoChangeFromAnyThreadIsLost) {
    constexpr Frames threads = 4, each = 3'000;
    const std::vector chain(threads, Processor::gain(rate));
    Engine engine{chain, direct};
    std::atomic<int> finished{0};
    std::vector<std::jthread> senders;
    senders.reserve(threads);
    for (int thread = 0; thread < threads; ++thread) {
        senders.emplace_back([&, thread] {
            for (Frames i = 1; i <= each; ++i) {
                const ParameterChange change{thread, 0, i == each ? -5.0F : 0.0F, i, 0};
                while (engine.set_parameter(change) != Status::ok) std::this_thread::yield();
            }
            ++finished;
        });
    }
    while (finished < threads) play_ones(engine, 64);
    EXPECT_NEAR(play_ones(engine, each + 1).at(each), 0.1, 1e-6);
}

TEST(Parameters, AGainAfterAnAmpAlsoScalesItsIdleOffset) {
    const Processor amp = Processor::amp(AmpModel::parse(nam::wavenet()), {0});
    const Processor cabinet = Processor::convolver(random_response(1, 1, 100));
    Engine plain{{amp, cabinet}, direct}, engine{{amp, cabinet, Processor::gain(rate)}, direct};
    ASSERT_EQ(engine.set_parameter({2, 0, mute, 500, 0}), Status::ok);
    const Audio<float> silence{1, 1'000};
    const auto idle = play(plain, silence, blocks_of(64), Caller::offline);
    const auto output = play(engine, silence, blocks_of(64), Caller::offline);
    ASSERT_GT(std::abs(idle.at(0)), 1e-3);
    EXPECT_LT(error_db(output.cut(0, 500), idle.cut(0, 500)), -110);
    EXPECT_THAT(output.cut(500, 500).samples, testing::Each(0));
}

TEST(Parameters, ABridgeNumbersThoseThatFollowItsResampler) {
    ClockBridge bridge{
        {44'100, rate},
        {.channels = 1, .in_block_frames = 441, .out_block_frames = 480, .backend = Backend::cpu},
        {Processor::gain(rate)}};
    EXPECT_EQ(bridge.set_parameter({-1}), Status::bad_parameter);
    ASSERT_EQ(bridge.set_parameter({.value = -20}), Status::ok);
    const Audio<float> ones{1, 441, 1};
    Audio<float> output{1, 480};
    for (int block = 0; block < 100; ++block) {
        ASSERT_EQ(bridge.push(ones.view(), 0.01 * block), Status::ok);
        ASSERT_EQ(bridge.pull(output.view(), 0.01 * block + 0.005), Status::ok);
    }
    EXPECT_NEAR(output.at(479), 0.1, 1e-4);
}

}  // namespace
}  // namespace sincline::test
