// Streams whose ratio changes while they run, and engines that the output paces.
#include <gmock/gmock.h>

#include <map>
#include <thread>

#include "engine/core/access.hpp"
#include "engine/processors/resample/prototype.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/troubled_device.hpp"

namespace sincline::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct Change {
    double ratio;
    Frames ramp = 0;
};

/// By the output that each begins at.
using Changes = std::map<Frames, Change>;

double nominal(const ResampleSpec& spec) {
    return static_cast<double>(spec.out_rate) / static_cast<double>(spec.in_rate);
}

/// Adds up the steps, and sums the prototype at each time, as wide as that step or the range needs.
Audio<double> varied_reference(const ResampleSpec& spec, const Audio<double>& input,
                               const Changes& changes, Frames length) {
    const auto& filter = detail::Prototype::of(spec.quality, spec.phase);
    const RatioRange range = spec.variable.value_or(RatioRange{});
    const bool one_width = std::min(range.most, 1.0) <= 1.01 * range.least;
    Audio<double> output{input.channels, length};
    long double time = 0, step = 1 / static_cast<long double>(nominal(spec)), slope = 0;
    for (Frames k = 0, ramp = 0; k < length; ++k) {
        if (const auto found = changes.find(k); found != changes.end()) {
            const long double target = 1 / static_cast<long double>(found->second.ratio);
            ramp = found->second.ramp;
            ramp == 0 ? step = target : slope = (target - step) / ramp;
        }
        // A tick holds its scale as a float.
        const double scale =
            std::min<double>(1, one_width ? range.least : static_cast<float>(1 / step));
        const auto reach = static_cast<Frames>((filter.lead() + filter.trail()) / scale) + 1;
        const auto middle = static_cast<Frames>(time);
        for (Frames n = std::max<Frames>(middle - reach, 0);
             n < std::min(middle + reach, input.frames()); ++n) {
            const double tap = scale * filter(static_cast<double>(time - n) * scale);
            for (int c = 0; c < input.channels; ++c) output.at(k, c) += tap * input.at(n, c);
        }
        time += step;
        if (ramp-- > 0) step += slope;
    }
    return output;
}

/// Pulls `length` frames from a Resampler or an Engine, and holds each call to what was announced.
template <class Stream, class Pull>
Audio<double> pull_all(Stream& stream, const Audio<double>& input, const Changes& changes,
                       Frames length, const Blocks& blocks, Pull pull) {
    Audio<double> output{input.channels, length, 7};
    for (Frames at = 0, read = 0; at < length;) {
        if (const auto found = changes.find(at); found != changes.end()) {
            const Change change = found->second;
            EXPECT_EQ(on_audio_thread([&] { return stream.set_ratio(change.ratio, change.ramp); }),
                      Status::ok);
        }
        const auto next = changes.upper_bound(at);
        const Frames end = std::min(next == changes.end() ? length : next->first, length);
        const Frames frames = std::clamp<Frames>(blocks(), 1, end - at);
        const Frames needed = on_audio_thread([&] { return stream.input_frames_for(frames); });
        EXPECT_LE(needed, stream.max_input_frames(frames));
        const Audio<double> block = input.cut(read, needed + 3);
        const Progress step = pull(block.view(), output.view().slice(at, frames));
        EXPECT_EQ(step.consumed, needed);
        EXPECT_EQ(step.produced, frames);
        at += frames;
        read += needed;
    }
    return output;
}

Audio<double> pull_all(Resampler& stream, const Audio<double>& input, const Changes& changes,
                       Frames length, const Blocks& blocks = blocks_of(1 << 20)) {
    return pull_all(stream, input, changes, length, blocks, [&](ConstAudioView in, AudioView out) {
        const auto work = [&] { return stream.pull(in, out); };
        return stream.backend() == Backend::cpu ? on_audio_thread(work) : work();
    });
}

Audio<double> pull_all(Engine& engine, const Audio<double>& input, const Changes& changes,
                       Frames length, const Blocks& blocks, Caller caller) {
    engine.set_offline(caller == Caller::offline);
    const Frames latency = engine.latency_frames();
    const auto output = pull_all(
        engine, input, changes, length + latency, blocks, [&](ConstAudioView in, AudioView out) {
            const auto work = [&] { return engine.process(in, out); };
            return caller == Caller::offline ? work() : on_audio_thread(work);
        });
    EXPECT_TRUE(same_bits(output.cut(0, latency), Audio<double>{input.channels, latency}));
    return output.cut(latency, length);
}

Changes random_changes(RatioRange range, Frames length, unsigned seed) {
    std::mt19937 random{seed};
    std::uniform_real_distribution<double> exponent{std::log(range.least), std::log(range.most)};
    Changes changes{{length / 2, {range.least}}, {length * 3 / 4, {range.most, 40}}};
    for (Frames at = 0; at < length; at += 1 + static_cast<Frames>(random() % 120)) {
        const double ratio = std::clamp(std::exp(exponent(random)), range.least, range.most);
        changes[at] = {ratio, static_cast<Frames>(random() % 3 * (random() % 100))};
    }
    return changes;
}

ResampleSpec varying(std::int64_t in, std::int64_t out, RatioRange range,
                     Quality quality = Quality::high, Phase phase = Phase::linear) {
    return {in, out, quality, phase, range};
}

TEST_P(EveryKernel, AVaryingRatioMatchesTheReferenceHoweverItIsCut) {
    unsigned seed = 0;
    for (const ResampleSpec& spec : {
             varying(48'000, 48'000, {0.5, 2}),
             varying(48'000, 48'000, {0.998, 1.002}),
             varying(44'100, 48'000, {1, 40}),
             varying(48'000, 8'000, {0.166, 0.167}),
             varying(48'000, 16'000, {0.03, 1}),
             varying(48'000, 44'100, {0.3, 3}, Quality::fast),
             varying(48'000, 44'100, {0.3, 3}, Quality::high, Phase::minimum),
             varying(48'000, 44'100, {0.6, 1.5}, Quality::best),
             varying(44'100, 48'000, {1, 1.5}, Quality::best, Phase::minimum),
         }) {
        SCOPED_TRACE(describe(spec) + ", case " + std::to_string(++seed));
        const int channels = 1 + static_cast<int>(seed * 7 % 11);
        const RatioRange range = spec.variable.value_or(RatioRange{});
        const auto input = noise<double>(channels, static_cast<Frames>(700 / range.least), seed);
        const Changes changes = random_changes(range, 700, seed);
        auto stream = resampler(spec, channels);
        const auto whole = pull_all(stream, input, changes, 700);
        EXPECT_LT(error_db(whole, varied_reference(spec, input, changes, 700)),
                  spec.quality == Quality::best ? -175 : -125);
        stream.reset();
        EXPECT_TRUE(
            same_bits(pull_all(stream, input, changes, 700, random_blocks(9, seed)), whole));
    }
}

TEST_P(EveryKernel, PresetsHoldWithAVariableRatio) {
    for (const Quality quality : {Quality::fast, Quality::high, Quality::best}) {
        for (const std::int64_t out_rate : {12'347, 48'000, 50'021}) {
            const ResampleSpec spec = varying(48'000, out_rate, {0.2, 2}, quality);
            const Grade result = grade(spec, 1'500, [&](const Audio<double>& input) {
                auto stream = resampler(spec, input.channels);
                return convert(stream, input);
            });
            EXPECT_LT(result.junk_db, junk_limit_db(quality)) << describe(spec);
            EXPECT_LT(result.droop_db, 0.1) << describe(spec);
            EXPECT_LT(result.offset, 1e-3) << describe(spec);
        }
    }
}

TEST_P(EveryKernel, UnchangedAVariableStreamHasTheExactLength) {
    for (const std::int64_t in_rate : {43'779, 44'100, 16'000}) {
        auto stream = resampler(varying(in_rate, 16'000, {0.25, 4}));
        EXPECT_EQ(convert(stream, noise(1, in_rate), random_blocks(3'000, 1)).frames(), 16'000);
        EXPECT_GT(stream.latency_frames(), 0) << "it filters at equal rates too";
    }
}

TEST_P(EveryKernel, ASteepRampOverOneBlockStaysInBounds) {
    auto stream = resampler(varying(48'000, 48'000, {0.2, 1}));
    const auto input = tones({0.002}, 20'000);
    const auto output = pull_all(stream, input, {{1'024, {0.2, 1'024}}}, 3'072, blocks_of(1'024));
    EXPECT_EQ(stream.ratio(), 0.2);
    for (Frames f = 200; f + 2 < output.frames(); ++f) {
        ASSERT_LT(std::abs(output.at(f)), 0.9001);
        // A tone of 0.01 cycles a frame bends by 0.0036.
        ASSERT_LT(std::abs(output.at(f) - 2 * output.at(f + 1) + output.at(f + 2)), 0.0037) << f;
    }
}

TEST_P(EveryKernel, SettingTheSameRatioAgainLeavesDcUntouched) {
    const Audio<double> input{1, 12'000, 0.5};
    for (const RatioRange range : {RatioRange{0.5, 2}, RatioRange{1, 2}}) {
        auto stream = resampler(varying(44'100, 48'000, range));
        Changes again;
        for (Frames at = 0; at < 9'600; at += 960) again[at] = {1.1, at % 1'920};
        const auto output = pull_all(stream, input, again, 9'600);
        stream.reset();
        EXPECT_TRUE(same_bits(output, pull_all(stream, input, {{0, {1.1}}}, 9'600)));
        for (Frames f = 300; f < output.frames(); ++f) ASSERT_NEAR(output.at(f), 0.5, 1e-6);
    }
}

TEST_P(EveryKernel, AfterAChangeToTwoInputGivesTwiceAsMuch) {
    auto stream = resampler(varying(48'000, 48'000, {0.5, 300}));
    const auto input = noise(1, 1'000);
    Audio<float> output{1, stream.max_output_frames(1'000)};
    ASSERT_EQ(stream.push(input.view(), output.view()).consumed, 1'000);
    for (const double ratio : {2, 300}) {
        ASSERT_EQ(stream.set_ratio(ratio), Status::ok);
        const Progress step = stream.push(input.view(), output.view());
        EXPECT_EQ(step.consumed, 1'000);
        EXPECT_NEAR(step.produced, 1'000 * ratio, 1);
    }
    const Frames held = stream.held_frames();
    EXPECT_EQ(stream.flush(output.view()).produced, held);
    EXPECT_EQ(stream.set_ratio(1), Status::flushed);
}

TEST_P(EveryKernel, AVariableStreamIsAsCleanFarFromItsStart) {
    const ResampleSpec spec = varying(44'100, 48'000, {0.5, 2});
    const Changes changes = random_changes({0.5, 2}, 500, 3);
    const auto input = noise<double>(1, 1'000);
    auto stream = resampler(spec);
    const auto near = pull_all(stream, input, changes, 500);
    ASSERT_EQ(stream.seek(Frames{147} << 44), Status::ok);
    EXPECT_TRUE(same_bits(pull_all(stream, input, changes, 500), near));
}

TEST(VariableRatio, WhatIsOutOfRangeIsRefusedAndChangesNothing) {
    Resampler stream{varying(48'000, 24'000, {0.25, 1})}, fixed{{48'000, 24'000}};
    for (const double ratio : {0.2, 1.01, 0.0, -1.0, std::nan(""), HUGE_VAL}) {
        EXPECT_EQ(stream.set_ratio(ratio), Status::bad_ratio);
    }
    EXPECT_EQ(stream.set_ratio(1, -1), Status::bad_ratio);
    EXPECT_EQ(stream.set_ratio(1, (1 << 30) + 1), Status::bad_ratio);
    EXPECT_EQ(fixed.set_ratio(0.5), Status::bad_ratio);
    EXPECT_EQ(stream.ratio(), 0.5);
    EXPECT_EQ(fixed.ratio(), 0.5);

    const auto refused = [](RatioRange range, const char* why) {
        EXPECT_THAT([&] { Resampler{varying(48'000, 24'000, range)}; },
                    ThrowsMessage<ConfigError>(HasSubstr(why)));
    };
    refused({0.6, 1}, "must hold out_rate / in_rate, which is 0.5");
    refused({1, 0.25}, "must hold");
    refused({0, 1}, "at most 1024");
    refused({0.25, std::nan("")}, "at most 1024");
    const Processor first = Processor::resampler({24'000, 48'000});
    const Processor second = Processor::resampler(varying(48'000, 24'000, {0.25, 1}));
    EXPECT_THAT([&] { Engine({first, second}, {}); },
                ThrowsMessage<ConfigError>(HasSubstr("only the first")));
}

TEST(VariableRatio, TheWidestRangeAnswersTheLargestQuestions) {
    Resampler stream{varying(1'000, 1'000, {1.0 / 1'024, 1'024}, Quality::fast)};
    const Frames most = std::numeric_limits<Frames>::max();
    for (const double ratio : {1'024.0, 1.0 / 1'024}) {
        ASSERT_EQ(stream.set_ratio(ratio, 1 << 30), Status::ok);
        EXPECT_GT(stream.output_frames_for(most), 0);
        EXPECT_GT(stream.input_frames_for(most), 0);
        EXPECT_LE(stream.output_frames_for(most), stream.max_output_frames(most));
    }
}

TEST_P(EveryBackend, AnOutputPacedEngineGivesWhatItsChainWould) {
    const ResampleSpec first = varying(44'100, 16'000, {0.2, 0.8}), second{16'000, 48'000};
    const auto input = noise<double>(2, 12'000);
    for (const bool variable : {false, true}) {
        const ResampleSpec spec = variable ? first : ResampleSpec{44'100, 16'000};
        auto down = resampler(spec, 2), up = resampler(second, 2);
        const auto expected = convert(up, convert(down, input)).cut(0, 6'000);
        Engine engine{
            {Processor::resampler(spec), Processor::resampler(second)},
            on_target({.block_frames = 64, .rescue_budget = HUGE_VAL, .pace = Pace::output})};
        EXPECT_EQ(engine.latency_frames(), 128);
        for (const Caller caller : {Caller::offline, Caller::audio_thread}) {
            engine.reset();
            const auto output = pull_all(engine, input, {}, 6'000, random_blocks(150, 2), caller);
            // The first resampler's pre-ring is cut off in `expected`, and not in the chain.
            EXPECT_LT(error_db(output.cut(600, 5'400), expected.cut(600, 5'400)), -120);
        }
    }
}

TEST_P(EveryBackend, AChangeComesOutOneLatencyLaterWhoeverComputesIt) {
    const ResampleSpec spec = varying(44'100, 48'000, {0.4, 3});
    const auto input = noise<double>(2, 8'000);
    const Changes changes = random_changes({0.4, 3}, 3'000, 5);
    const auto expected = varied_reference(spec, input, changes, 3'000);
    const auto device = std::make_shared<TroubledDevice>(GetParam().backend, GetParam().backend);
    Engine engine = detail::Access::engine_on(
        device, {Processor::resampler(spec)},
        on_target({.block_frames = 32, .rescue_budget = HUGE_VAL, .pace = Pace::output}));

    EXPECT_LT(
        error_db(pull_all(engine, input, changes, 3'000, random_blocks(32, 1), Caller::offline),
                 expected),
        -125);
    EXPECT_EQ(engine.stats().rescued_chunks, 0);

    engine.reset();
    int block = 0;
    const Blocks stalling = [&] {
        device->trouble = ++block % 40 < 15 ? Trouble::stall : Trouble::none;
        std::this_thread::sleep_for(std::chrono::microseconds{200});
        return 32;
    };
    const auto output = pull_all(engine, input, changes, 3'000, stalling, Caller::audio_thread);
    device->trouble = Trouble::none;
    EXPECT_LT(error_db(output, expected), -125);
    EXPECT_GT(engine.stats().rescued_chunks, 10);
}

TEST_P(EveryBackend, AnInputPacedEngineFollowsItsRatio) {
    const ResampleSpec spec = varying(48'000, 48'000, {0.5, 4});
    const auto input = tones({0.01, 0.02}, 64 * 150);
    for (const bool direct : {false, true}) {
        Engine engine{{Processor::resampler(spec)},
                      on_target({.block_frames = 64, .direct_on_cpu = direct})};
        engine.set_offline(true);
        auto stream = resampler(spec, 2);
        Audio<double> output{2, 40'000}, expected{2, 40'000};
        Frames played = 0, made = 0;
        for (Frames at = 0; at < input.frames(); at += 64) {
            if (at >= 640 && at % 320 == 0) {
                const double ratio = 0.5 + static_cast<double>(at % 7) / 2;
                ASSERT_EQ(engine.set_ratio(ratio, 100), Status::ok);
                ASSERT_EQ(stream.set_ratio(ratio, 100), Status::ok);
            }
            const auto block = input.view().slice(at, 64);
            const Frames announced = engine.output_frames_for(64);
            ASSERT_LE(announced, engine.max_output_frames(64));
            ASSERT_EQ(engine.process(block, output.view().from(played)).produced, announced);
            played += announced;
            made += stream.push(block, expected.view().from(made)).produced;
        }
        const Frames length = played - engine.latency_frames();
        EXPECT_TRUE(
            same_bits(output.cut(engine.latency_frames(), length), expected.cut(0, length)));
        if (direct && GetParam().backend == Backend::cpu) {
            EXPECT_EQ(length, made) << "it adds no latency";
        }
        EXPECT_EQ(engine.stats().rescued_chunks, 0);
    }
}

TEST_P(EveryBackend, ASeekGivesThatSliceOfTheWhole) {
    const auto input = noise<double>(2, 4'000);
    for (const ResampleSpec& spec : {ResampleSpec{44'100, 48'000}, ResampleSpec{48'000, 48'000},
                                     varying(96'000, 48'000, {0.25, 1})}) {
        Engine engine{{Processor::resampler(spec)},
                      on_target({.block_frames = 64, .pace = Pace::output})};
        const auto whole = pull_all(engine, input, {}, 1'800, blocks_of(64), Caller::offline);
        for (const Frames position : {1'001, 7}) {
            ASSERT_EQ(on_audio_thread([&] { return engine.seek(position); }), Status::ok);
            const auto rest = input.cut(engine.input_position(), 4'000);
            EXPECT_TRUE(same_bits(pull_all(engine, rest, {}, 700, blocks_of(50), Caller::offline),
                                  whole.cut(position, 700)))
                << describe(spec) << " at " << position;
        }
        EXPECT_EQ(engine.seek(-1), Status::out_of_range);
        Audio<float> room{2, 64};
        EXPECT_EQ(engine.process({}, room.view()).status, Status::input_too_small);
    }
}

TEST_P(EveryBackend, EnginesThatSubmitLaterShareOneStep) {
    const auto device = std::make_shared<TroubledDevice>(GetParam().backend, GetParam().backend);
    std::vector<Engine> engines;
    engines.reserve(20);
    for (int i = 0; i < 20; ++i) {
        engines.push_back(detail::Access::engine_on(
            device, {Processor::resampler(varying(44'100 + i, 48'000, {0.5, 2}))},
            on_target({.block_frames = 64, .constant_block = true, .pace = Pace::output})));
    }
    const auto input = noise(2, 1'000);
    Audio<float> output{2, 64};
    const int jobs = device->jobs, steps = device->steps;
    for (Engine& engine : engines) {
        ASSERT_EQ(engine.process(input.view(), output.view(), Submit::later).produced, 64);
        std::this_thread::yield();
    }
    for (Engine& engine : engines) engine.submit();
    ASSERT_TRUE(
        detail::wait_until([&] { return device->steps > steps; }, std::chrono::seconds{10}));
    EXPECT_EQ(device->jobs - jobs, 20);
    EXPECT_EQ(device->steps - steps, 1);
}

}  // namespace
}  // namespace sincline::test
