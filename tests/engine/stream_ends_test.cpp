// How an engine's stream begins and ends: the idle offset, seeks and the tail.
#include <gmock/gmock.h>
#include <sincline/clock_bridge.hpp>

#include "engine/core/access.hpp"
#include "tests/support/amp_models.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play_amp.hpp"
#include "tests/support/responses.hpp"
#include "tests/support/troubled_device.hpp"

namespace sincline::test {
namespace {

using Chain = std::vector<Processor>;

class StreamEnds : public OnTarget {
protected:
    static EngineConfig config(int channels = 1, Pace pace = Pace::input) {
        return on_target(
            {.channels = channels, .block_frames = 64, .rescue_budget = HUGE_VAL, .pace = pace});
    }

    const AmpModel model = AmpModel::parse(nam::wavenet());
    const Processor amp = Processor::amp(model, {0});
    const Response response = random_response(1, 1, 700);
    const Processor cabinet = Processor::convolver(response, {1});
};

INSTANTIATE_TEST_SUITE_P(On, StreamEnds, testing::ValuesIn(engine_targets()),
                         testing::PrintToStringParamName());

/// One call, of so many frames on the side that sets the pace. `input` begins at position 0.
Audio<float> step(Engine& engine, const Audio<float>& input, Frames frames) {
    const Frames given = engine.output_frames_for(frames), taken = engine.input_frames_for(frames);
    const auto in = input.cut(engine.input_position(), given > 0 ? frames : taken);
    Audio<float> output{engine.output_channels(), given > 0 ? given : frames};
    EXPECT_EQ(engine.process(in.view(), output.view()).status, Status::ok);
    return output;
}

Audio<float> flush(Engine& engine, const Blocks& sizes) {
    Audio<float> output{engine.output_channels(), engine.tail_frames() + 100};
    for (Frames at = 0;;) {
        const auto room = output.view().slice(at, std::min(sizes() + 1, output.frames() - at));
        const Progress done = engine.flush(room);
        EXPECT_EQ(done.status, Status::ok);
        if (done.produced == 0) return output.cut(0, at);
        at += done.produced;
    }
}

/// The last frame, for as long.
Audio<float> held(const Audio<float>& audio) {
    Audio<float> constant = audio;
    for (Frames i = 0; i < std::ssize(audio.samples); ++i)
        constant.samples[i] = audio.at(audio.frames() - 1, static_cast<int>(i % audio.channels));
    return constant;
}

TEST_P(StreamEnds, SilenceGivesTheIdleOffsetFromTheFirstFrame) {
    const auto spread = Processor::convolver(random_response(1, 2, 300).at_rate(44'100), {1});
    const auto mix = Processor::convolver(random_response(2, 2, 100), {1});
    const auto down = Processor::resampler({48'000, 44'100});
    const std::pair<Chain, int> chains[] = {{{amp}, 2},
                                            {{amp, cabinet}, 1},
                                            {{amp, down, spread}, 1},
                                            {Processor::at_rate(96'000, {amp, mix}), 2},
                                            {{amp, amp, cabinet}, 1},
                                            {{amp, mix, amp, mix}, 2}};
    for (const auto& each : chains) {
        const auto& [chain, channels] = each;
        for (const Pace pace : {Pace::input, Pace::output}) {
            Engine engine{chain, config(channels, pace)};
            engine.set_offline(true);
            for (const Frames position : {0, 77, 1'001}) {
                if (position > 0) {
                    ASSERT_EQ(engine.seek(position), Status::ok);
                }
                const auto output = step(engine, {channels, 0}, 1'500);
                ASSERT_GT(std::abs(output.samples.back()), 1e-3);
                EXPECT_LT(error_db(output, held(output)), -90) << "chain " << &each - chains;
                step(engine, noise(channels, 5'000), 200);
            }
        }
    }
}

TEST_P(StreamEnds, ACabinetHearsAnAmpThatHasAlwaysBeenOnThroughSwapsAndRescues) {
    const Response other = random_response(1, 1, 500, 3);
    const AmpModel louder = model.with_gains(0, 6);
    const auto input = noise(1, 64 * 120);
    // The same stages in engines of their own, a thousand frames after they were turned on.
    const auto apart = [](Engine engine, const Audio<float>& audio, Frames swap_at, auto next) {
        Frames at = -1'024;
        const Blocks swapping = [&] {
            if (std::exchange(at, at + 64) == swap_at) engine.swap(0, next);
            return 64;
        };
        return play(engine, audio, swapping, Caller::offline);
    };
    const auto driven = apart({{amp}, config()}, input.cut(-1'024, 9'000), 64 * 10, louder);
    const auto expected =
        apart({{cabinet}, config()}, driven, 64 * 60, other).cut(1'024 - 128, 64 * 120);

    for (const Trouble trouble : {Trouble::none, Trouble::stall}) {
        const auto device = std::make_shared<TroubledDevice>(GetParam().backend, Backend::cuda);
        Engine engine = detail::Access::engine_on(device, {amp, cabinet}, config());
        Audio<float> output{1, input.frames()};
        for (Frames block = 0; block < 120; ++block) {
            const bool troubled = trouble != Trouble::none && block % 60 < 15;
            device->trouble = troubled ? trouble : Trouble::none;
            engine.set_offline(!troubled);
            if (block == 10) engine.swap(0, louder);
            if (block == 60) engine.swap(1, other);
            const auto work = [&] {
                return engine.process(input.view().slice(64 * block, 64),
                                      output.view().from(64 * block));
            };
            ASSERT_EQ((troubled ? on_audio_thread(work) : work()).status, Status::ok);
        }
        EXPECT_EQ(engine.stats().rescued_chunks > 20, trouble == Trouble::stall);
        EXPECT_LT(error_db(output, expected), -105);
    }
}

TEST_P(StreamEnds, ABridgeBeginsSettled) {
    ClockBridge bridge{{44'100, 48'000}, {.channels = 1, .backend = Backend::cpu}, {amp, cabinet}};
    Audio<float> output{1, 1'500};
    ASSERT_EQ(on_audio_thread([&] { return bridge.pull(output.view(), 0.0); }), Status::ok);
    ASSERT_GT(std::abs(output.samples.back()), 1e-3);
    EXPECT_LT(error_db(output, held(output)), -90);
}

TEST_P(StreamEnds, AFlushGivesTheWholeConvolutionAndEndsTheStream) {
    const Response moved = random_response(1, 2, 700).at_rate(44'100);
    const Frames ring = moved.frames() - moved.latency_frames() - 1;
    const auto input = noise(1, 300);
    Engine engine{{Processor::convolver(moved)}, config()};
    engine.set_offline(true);
    EXPECT_EQ(engine.tail_frames(), engine.latency_frames() + ring);
    for (int stream = 0; stream < 2; ++stream, engine.reset()) {
        Audio<float> output = step(engine, input, 300);
        Audio<float> mono{1, 9};
        EXPECT_EQ(engine.flush(mono.view()).status, Status::wrong_channels);
        std::ranges::copy(flush(engine, random_blocks(150, 1)).samples,
                          std::back_inserter(output.samples));
        ASSERT_EQ(output.frames(), 300 + engine.tail_frames());
        EXPECT_LT(error_db(output.cut(engine.latency_frames(), 300 + ring),
                           direct(moved, input.cut(0, 300 + ring))),
                  -120);
        EXPECT_EQ(engine.process(input.view(), output.view()).status, Status::flushed);
    }
}

TEST_P(StreamEnds, AFlushIsWhatSilenceWouldGiveAndLeavesNothingBehind) {
    const auto varying = Processor::resampler(
        {.in_rate = 48'000, .out_rate = 48'000, .variable = RatioRange{0.5, 2}});
    const Chain chains[] = {{Processor::resampler({1'000, 44'100, Quality::fast})},
                            {Processor::resampler({48'000, 8'000})},
                            Processor::at_rate(44'100, {amp, cabinet}),
                            {varying, cabinet}};
    for (const Chain& chain : chains) {
        for (const Pace pace : {Pace::input, Pace::output}) {
            Engine flushed{chain, config(1, pace)}, fed{chain, config(1, pace)};
            // A click in the last frame, which comes out last of all.
            for (Engine* engine : {&flushed, &fed}) {
                engine->set_offline(true);
                static_cast<void>(engine->set_ratio(2));
                const Frames taken = pace == Pace::input ? 301 : engine->input_frames_for(301);
                Audio<float> input{1, taken};
                input.at(taken - 1) = 1;
                step(*engine, input, 301);
            }
            const auto tail = flush(flushed, random_blocks(30, 2));
            ASSERT_EQ(tail.frames(), flushed.tail_frames());
            Frames more = tail.frames() + 500;
            if (pace == Pace::input)
                for (more = 1; fed.output_frames_for(more) < tail.frames() + 500;) ++more;
            const auto rest = step(fed, {1, 0}, more);
            EXPECT_TRUE(same_bits(tail, rest.cut(0, tail.frames()))) << &chain - chains;
            // Only a resampler's ring follows, as after Resampler::flush().
            const Frames ring = chain.size() == 1 ? 0 : 699 * 44'100 / 48'000;
            if (chain.size() == 1) {
                EXPECT_LE(loudest_frame(rest), tail.frames()) << &chain - chains;
            } else {
                const auto after = rest.cut(tail.frames() + 300, 200);
                EXPECT_GT(tail.frames(), flushed.latency_frames() + ring);
                for (const float sample : after.samples)
                    ASSERT_NEAR(sample, after.samples.back(), 1e-4);
            }
        }
    }
}

TEST_P(StreamEnds, TheTailFollowsSwapsAndCoversWhatStillSounds) {
    Engine engine{{amp, Processor::convolver(response, {3'000})}, config()};
    const Frames rest = engine.latency_frames() + model.receptive_frames() - 1;
    EXPECT_EQ(engine.tail_frames(), rest + 699);
    engine.swap(1, random_response(1, 1, 3'000));
    EXPECT_EQ(engine.tail_frames(), rest + 2'999);
    engine.reset();
    for (const Frames frames : {10, 2'000, 10}) engine.swap(1, random_response(1, 1, frames));
    EXPECT_EQ(engine.tail_frames(), rest + 2'999);
    Audio<float> output{1, 64};
    EXPECT_EQ(on_audio_thread([&] { return engine.flush(output.view()); }).produced, 64);
    engine.reset();
    EXPECT_EQ(engine.tail_frames(), rest + 9);

    Engine untouched{{Processor::resampler({48'000, 48'000})}, {.channels = 1}};
    EXPECT_EQ(untouched.tail_frames(), 0);
    EXPECT_EQ(untouched.flush(output.view()).produced, 0);
}

TEST_P(StreamEnds, ASeekTakesInThePastOnlyWhereThereIsTime) {
    const Chain chain = Processor::at_rate(
        44'100, {Processor::amp(model), Processor::convolver(random_response(1, 1, 5'000))});
    constexpr Frames position = 14'701;
    const auto input = noise(1, 16'000);
    const auto played = [&](const Audio<float>& audio) {
        Engine engine{chain, config()};
        return play(engine, audio, blocks_of(64), Caller::offline).cut(position, 500);
    };
    const auto whole = played(input);
    for (const bool direct : {false, true}) {
        for (const auto& [budget, offline] :
             {std::pair{0.0, false}, {0.0, true}, {HUGE_VAL, false}}) {
            EngineConfig settings = config(1, Pace::output);
            settings.rescue_budget = budget;
            settings.direct_on_cpu = direct;
            Engine engine{chain, settings};
            engine.set_offline(offline);
            ASSERT_EQ(on_audio_thread([&] { return engine.seek(position); }), Status::ok);
            const Frames first = engine.input_position();
            const bool hurried = budget == 0 && !offline;
            if (hurried) {
                // The block, and the two resamplers' windows.
                EXPECT_LT(engine.input_frames_for(64), 64 + 2 * 200);
            }
            engine.set_offline(true);
            const auto output = step(engine, input, engine.latency_frames() + 500);
            const auto heard = input.cut(first, 16'000).cut(-first, 16'000);
            EXPECT_LT(
                error_db(output.cut(engine.latency_frames(), 500), hurried ? played(heard) : whole),
                -105);
        }
    }
}

}  // namespace
}  // namespace sincline::test
