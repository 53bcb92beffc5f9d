// The convolver in the real-time engine, on every back end.
#include <gmock/gmock.h>
#include <sincline/clock_bridge.hpp>

#include <complex>
#include <thread>

#include "engine/core/access.hpp"
#include "engine/processors/convolve/kernels.hpp"
#include "engine/processors/convolve/live_plan.hpp"
#include "engine/run/live/scheduler.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"
#include "tests/support/responses.hpp"
#include "tests/support/troubled_device.hpp"

namespace sincline::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::int64_t rate = 48'000;

/// The same, quickly, for input that is silent after `frames`.
Audio<double> direct_of_burst(const Response& response, const Audio<float>& input, Frames frames) {
    Audio<double> output{response.outputs(), input.frames()};
    for (const ResponsePath& path : response.paths()) {
        for (Frames k = 0; k < output.frames(); ++k) {
            for (Frames n = std::max<Frames>(k + 1 - std::ssize(path.taps), 0);
                 n <= k && n < frames; ++n) {
                output.at(k, path.output) += double{path.taps[k - n]} * input.at(n, path.input);
            }
        }
    }
    return output;
}

Audio<float> every(const Audio<float>& audio, Frames step) {
    Audio<float> some{audio.channels, (audio.frames() + step - 1) / step};
    for (Frames i = 0; i < std::ssize(some.samples); ++i) {
        some.samples[i] = audio.at(i / audio.channels * step, static_cast<int>(i % audio.channels));
    }
    return some;
}

class Convolver : public OnTarget {
protected:
    static Engine engine_for(const Response& response, Frames block = 512,
                             ConvolverRoom room = {}) {
        return {{Processor::convolver(response, room)},
                on_target({.channels = response.inputs(),
                           .block_frames = block,
                           .rescue_budget = HUGE_VAL,
                           .direct_on_cpu = true})};
    }

    static Audio<float> run(Engine& engine, const Audio<float>& input,
                            const Blocks& blocks = blocks_of(512)) {
        engine.reset();
        const bool on_cpu = engine.backend() == Backend::cpu;
        auto output = play(engine, input, blocks, on_cpu ? Caller::audio_thread : Caller::offline);
        EXPECT_EQ(engine.stats().rescued_chunks, 0);
        return output;
    }
};

class ConvolverKernel : public Convolver {};

INSTANTIATE_TEST_SUITE_P(On, Convolver, testing::ValuesIn(engine_targets()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(On, ConvolverKernel, testing::ValuesIn(kernel_targets()),
                         testing::PrintToStringParamName());

TEST_P(ConvolverKernel, LengthsAroundEveryBoundaryMatchDirectConvolution) {
    // Many paths get many levels, and few get few. One path of each length lies among the others.
    for (const auto& [channels, room] : {std::pair{1, 70'000}, {6, 33'000}}) {
        const Response widest = random_matrix(channels, channels, 1, [](int, int) { return 1; });
        const detail::live::Layout layout{widest, room};
        std::vector<Frames> lengths{1, 2, room};
        for (const auto& level : layout.levels) {
            for (const int partition : {0, 1, level.partitions - 1}) {
                const Frames edge = level.first_tap() + Frames{partition} * level.size;
                for (Frames length = edge - 1; length <= std::min<Frames>(edge + 1, room); ++length)
                    lengths.push_back(length);
            }
        }
        Engine engine = engine_for(widest, 512, {room});
        for (const Frames length : lengths) {
            // Taps at the ends weigh as much as all the rest, so that a lost one would show.
            Audio<float> taps = noise(1, length, length);
            taps.at(0) = taps.at(length - 1) = std::sqrt(static_cast<float>(length));
            const ResponsePath path{channels - 1, 0, taps.samples};
            const Response response{channels, channels, {&path, 1}, rate};
            engine.swap(0, response);
            const auto input = noise(channels, 10, 2).cut(-59, length + 200);
            ASSERT_LT(error_db(run(engine, input), direct_of_burst(response, input, 69)), -120)
                << length;
        }
    }
}

TEST_P(ConvolverKernel, ASparseMatrixMatchesHoweverItIsCut) {
    const Response response = random_matrix(5, 4, 3, [](int input, int output) {
        return output == 2 || (input + output) % 3 == 0 ? 0 : Frames{1} << (input + 3 * output + 2);
    });
    const auto input = noise(5, 70'000);
    Engine engine = engine_for(response);
    EXPECT_EQ(engine.output_channels(), 4);
    const auto whole = run(engine, input);
    EXPECT_LT(error_db(every(whole, 331), direct(response, input, 0, 331)), -125);
    EXPECT_TRUE(same_bits(whole.channel(2), Audio<float>{1, input.frames()}));
    for (const Blocks& blocks : {blocks_of(1'024), blocks_of(37), random_blocks(700, 1)}) {
        EXPECT_TRUE(same_bits(run(engine, input, blocks), whole));
    }
}

TEST_P(Convolver, ThousandsOfInputsSumPreciselyAndRepeatably) {
    const Response response = random_response(4'096, 1, 300);
    const auto input = noise(4'096, 640);
    Engine engine = engine_for(response, 64);
    const auto first = run(engine, input, blocks_of(64));
    EXPECT_LT(error_db(every(first, 7), direct(response, input, 0, 7)), -125);
    for (int again = is_gpu(GetParam().backend) ? 100 : 1; again > 0; --again) {
        ASSERT_TRUE(same_bits(run(engine, input, blocks_of(64)), first));
    }
}

/// The same kernels on less, for a race checker, under which the test above stalls the engine.
TEST_P(Convolver, HundredsOfInputsSumIntoOne) {
    const Response response = random_response(300, 1, 300);
    const auto input = noise(300, 640);
    Engine engine = engine_for(response, 64);
    EXPECT_LT(error_db(every(run(engine, input, blocks_of(64)), 7), direct(response, input, 0, 7)),
              -125);
}

TEST_P(Convolver, AMinuteOfResponseEndsOnItsLastTap) {
    const Frames length = 60 * Frames{8'000};
    const auto taps = noise(1, length);
    const ResponsePath path{0, 0, taps.samples};
    const Response response{1, 1, {&path, 1}, 8'000};
    Engine engine = engine_for(response, 4'096);
    const auto input = noise(1, 20).cut(0, length + 100);
    EXPECT_LT(error_db(run(engine, input, blocks_of(4'096)), direct_of_burst(response, input, 20)),
              -125);
}

TEST_P(Convolver, OnTheCpuItAddsNoLatency) {
    const Response response = random_response(1, 2, 5'000);
    EXPECT_EQ(engine_for(response, 64).latency_frames(),
              GetParam().backend == Backend::cpu ? 0 : 128);
}

TEST_P(Convolver, ItRunsBetweenResamplersFromEitherPace) {
    const Response response = random_response(1, 3, 3'000).at_rate(32'000);
    ASSERT_GT(response.latency_frames(), 0);
    const ResampleSpec down{rate, 32'000}, up{32'000, 44'100, Quality::best};
    // Silence at both ends holds the filters' ringing, which separate runs would cut off.
    const auto input = noise(1, 4'000).cut(-1'000, 10'000);
    auto first = resampler(down), last = resampler(up, 3);
    const auto expected = convert(last, direct(response, convert(first, input))).cut(0, 9'000);

    ResampleSpec varying = down;
    varying.variable = RatioRange{2.0 / 3, 0.67};
    for (const ResampleSpec& spec : {down, varying}) {
        const std::vector chain{Processor::resampler(spec), Processor::convolver(response),
                                Processor::resampler(up)};
        Engine pushed{chain,
                      on_target({.channels = 1, .block_frames = 100, .rescue_budget = HUGE_VAL})};
        for (const Caller caller : {Caller::offline, Caller::audio_thread}) {
            pushed.reset();
            EXPECT_LT(error_db(play(pushed, input, random_blocks(100, 1), caller).cut(0, 9'000),
                               expected),
                      -120);
        }

        Engine pulled{chain, on_target({.channels = 1, .block_frames = 100, .pace = Pace::output})};
        pulled.set_offline(true);
        ASSERT_EQ(pulled.seek(5'001), Status::ok);
        Audio<float> output{3, pulled.latency_frames() + 2'000};
        ASSERT_EQ(
            pulled.process(input.cut(pulled.input_position(), 20'000).view(), output.view()).status,
            Status::ok);
        EXPECT_LT(error_db(output.cut(pulled.latency_frames(), 2'000), expected.cut(5'001, 2'000)),
                  -120);
    }
}

TEST_P(Convolver, BadInputDoesNotOutliveTheResponse) {
    const Response response = random_response(2, 2, 2'000);
    Engine engine = engine_for(response);
    auto input = noise(2, 9'000);
    input.at(100) = 0;
    const auto clean = run(engine, input);
    input.at(100) = std::nanf("");
    EXPECT_TRUE(same_bits(run(engine, input), clean));
    input.at(100) = 1e30F;
    const auto loud = run(engine, input);
    EXPECT_TRUE(all_finite(loud));
    EXPECT_TRUE(same_bits(loud.cut(4'000, 5'000), clean.cut(4'000, 5'000)));
}

TEST_P(Convolver, ASwapIsACrossfadeOfBothWholeConvolutions) {
    const Response before = random_response(2, 2, 700), after = random_response(2, 2, 3'000, 9);
    const auto input = noise(2, 12'000);
    const auto from = direct(before, input), to = direct(after, input);
    Engine engine = engine_for(before, 100, {3'000, 50});
    Frames blocks = 0;
    const auto output = run(engine, input, [&] {
        if (++blocks == 40) {
            engine.swap(0, random_response(2, 2, 10));  // skipped
            engine.swap(0, after);
            EXPECT_TRUE(engine.swapping());
        }
        return 100;
    });
    EXPECT_FALSE(engine.swapping());

    const auto plan = detail::Access::plan(Processor::convolver(before, {3'000, 50}));
    const detail::FrameRange fade = plan->fade_for(3'900 - 50);
    EXPECT_EQ(fade.size(), 960);
    Audio<double> expected = from;
    for (Frames i = 2 * fade.begin; i < std::ssize(expected.samples); ++i) {
        const Frames frame = i / 2 - fade.begin;
        const double t = std::min(static_cast<double>(frame) / 960, 1.0);
        expected.samples[i] = std::lerp(from.samples[i], to.samples[i], t * t * (3 - 2 * t));
    }
    EXPECT_LT(error_db(output, expected), -125);
}

TEST_P(Convolver, AHundredSwapsFromAnotherThreadMakeNoClick) {
    Engine engine{{Processor::convolver(random_response(1, 1, 600))},
                  on_target({.channels = 1, .block_frames = 64, .rescue_budget = HUGE_VAL})};
    std::atomic<int> swaps{0};
    const std::jthread loader{[&] {
        for (; swaps < 100; ++swaps) {
            engine.swap(0, random_response(1, 1, 6 * (swaps + 1), swaps));
            detail::wait_until([&] { return !engine.swapping(); });
        }
    }};
    const auto input = tones<float>({1.0 / 640}, 640, 0.05);
    Audio<float> output{1, 64};
    double last[2] = {}, sharpest = 0, loudest = 0;
    for (Frames block = 0; swaps < 100; ++block) {
        const auto in = input.view().slice(block % 10 * 64, 64);
        ASSERT_EQ(on_audio_thread([&] { return engine.process(in, output.view()); }).produced, 64);
        for (const float sample : output.samples) {
            if (block > 20) sharpest = std::max(sharpest, std::abs(sample - 2 * last[1] + last[0]));
            loudest = std::max<double>(loudest, std::abs(sample));
            last[0] = std::exchange(last[1], sample);
        }
        std::this_thread::yield();
    }
    // The tone alone bends by 0.0001 of its level.
    EXPECT_LT(sharpest, 0.0003 * loudest);
}

TEST_P(Convolver, ASwapThatDoesNotFitChangesNothing) {
    const Response response = random_response(1, 2, 500);
    Engine engine = engine_for(response, 512, {500});
    const auto refused = [&](int processor, const Response& other, const char* why) {
        EXPECT_THAT([&] { engine.swap(processor, other); },
                    ThrowsMessage<ConfigError>(HasSubstr(why)));
    };
    refused(0, random_response(1, 2, 501), "ConvolverRoom of 501 frames");
    refused(0, random_response(2, 2, 9), "takes 2 channels to 2");
    refused(1, response, "not a convolver");
    const auto spike = noise(1, 9);
    refused(0, Response::of_channels(noise(2, 9).view(), 44'100, 1), "and a latency of");
    EXPECT_FALSE(engine.swapping());
    EXPECT_LT(error_db(run(engine, spike), direct(response, spike)), -125);
    EXPECT_THAT([&] { Engine({Processor::convolver(response)}, {.channels = 2}); },
                ThrowsMessage<ConfigError>(HasSubstr("has 1 inputs, but is given 2 channels")));
}

/// A speaker: two low-passes at 5 kHz and a resonance, with its first tap at time zero.
Response cabinet(std::int64_t at, double seconds) {
    Audio<float> taps{1, static_cast<Frames>(seconds * static_cast<double>(at))};
    taps.at(0) = 1;
    for (const auto& [hz, damping] : {std::pair{5'000.0, 0.9}, {5'000.0, 0.4}, {7'000.0, 0.7}}) {
        const double turn = 2 * std::numbers::pi * hz / static_cast<double>(at);
        const double radius = std::exp(-damping * turn);
        const double a = 2 * radius * std::cos(turn * std::sqrt(1 - damping * damping));
        double last = 0, before = 0;
        for (float& tap : taps.samples) {
            before = std::exchange(last, tap + a * last - radius * radius * before);
            tap = static_cast<float>(std::abs(last) > 1e-20 ? last : 0);
        }
    }
    taps.samples.back() = 0.1F;
    return Response::of_channels(taps.view(), at, 1);
}

/// The spectrum up to 18 kHz of taps whose time zero is number `zero`.
Audio<double> spectrum(std::span<const float> taps, Frames zero, std::int64_t at) {
    Audio<double> bins{2, 37};
    for (Frames bin = 0; bin < bins.frames(); ++bin) {
        const double angle =
            2 * std::numbers::pi * 499.0 * static_cast<double>(bin) / static_cast<double>(at);
        const auto turn = std::polar(1.0, angle);
        std::complex<double> sum, phase = std::polar(1.0, -angle * static_cast<double>(zero));
        for (const float tap : taps) sum += double{tap} * std::exchange(phase, phase * turn);
        bins.at(bin, 0) = sum.real();
        bins.at(bin, 1) = sum.imag();
    }
    return bins;
}

TEST(ConvolverRoom, AnyCabinetReplacesAnotherAtAnyRateWithNoMoreLatency) {
    for (const std::int64_t at : {44'100, 48'000, 96'000}) {
        for (const Frames room : {0, 5}) {
            Engine engine{{Processor::convolver(cabinet(at, 0.01), {.latency_frames = room})},
                          {.channels = 1, .backend = Backend::cpu, .direct_on_cpu = true}};
            for (const std::int64_t own : {44'100, 48'000, 96'000}) {
                const Response next = cabinet(own, room == 0 && own == 44'100 ? 1 : 0.05);
                const Response whole = next.at_rate(at);
                ASSERT_EQ(whole.latency_frames() > 5, own != at);
                engine.swap(0, next);
                engine.reset();
                EXPECT_EQ(engine.latency_frames(), room);
                Audio<float> heard{1, whole.frames() + room};
                heard.at(0) = 1;
                ASSERT_EQ(engine.process(heard.view(), heard.view()).status, Status::ok);
                EXPECT_LT(error_db(spectrum(heard.samples, room, at),
                                   spectrum(whole.paths()[0].taps, whole.latency_frames(), at)),
                          -60)
                    << own << " Hz at " << at;
            }
        }
    }
}

TEST(ConvolverRoom, ALargeMatrixPaysForNoCabinet) {
    const auto tap = noise(1, 100);
    const Response wide = Response::of_channels(tap.view(), rate, 64);
    const auto bytes = [&](ConvolverRoom room) {
        return detail::Access::plan(Processor::convolver(wide, room))->state_bytes(64);
    };
    EXPECT_EQ(bytes({}), bytes({100}));
}

TEST(Response, NormalizingTakesOffTheGainForMusicAndKeepsTheBalance) {
    const float loud[] = {0, 40}, soft[] = {30}, nothing[] = {0};
    const ResponsePath paths[] = {{0, 0, loud}, {1, 1, soft}};
    const Response response{2, 2, paths, rate};
    const double gain = std::sqrt((40 * 40 + 30 * 30) / 2.0);
    EXPECT_NEAR(response.gain_db(), decibels(gain), 1e-3);
    const Response even = response.normalized();
    EXPECT_NEAR(even.gain_db(), 0, 1e-3);
    EXPECT_NEAR(even.paths()[0].taps[1], 40 / gain, 1e-4);
    EXPECT_NEAR(even.paths()[1].taps[0], 30 / gain, 1e-4);

    const Response moved = response.at_rate(96'000), both = moved.normalized();
    EXPECT_EQ(moved.gain_db(), response.gain_db());
    EXPECT_EQ(both.latency_frames(), moved.latency_frames());
    EXPECT_TRUE(std::ranges::equal(both.paths()[0].taps, even.at_rate(96'000).paths()[0].taps));

    // A low tone keeps its level through a cabinet, which is much louder there than on average.
    const auto tone = tones<float>({200.0 / rate}, 2'400);
    const auto through = direct(cabinet(rate, 0.01).normalized(), tone);
    EXPECT_NEAR(decibels(std::abs(through.at(loudest_frame(through))) / 0.9), 0, 1);

    const ResponsePath silent{0, 0, nothing};
    EXPECT_EQ(Response(1, 1, {&silent, 1}, rate).gain_db(), -60);
    EXPECT_EQ(Response(1, 1, {&silent, 1}, rate).normalized().paths()[0].taps[0], 0);
}

TEST(ConvolverRoom, TooMuchIsRefusedWithItsSize) {
    const Response response = random_matrix(
        4'096, 4'096, 1, [](int input, int output) { return input == output ? 1 : 0; });
    EXPECT_THAT([&] { return Processor::convolver(response.at_rate(rate), {1 << 30}); },
                ThrowsMessage<ConfigError>(HasSubstr("the room's frames")));
    const auto tap = noise(1, 1);
    const Response fast = Response::of_channels(tap.view(), 12'000'000, 4'096);
    EXPECT_THAT([&] { return Processor::convolver(fast, {700'000'000}); },
                ThrowsMessage<ConfigError>(HasSubstr("MB of memory")));
}

TEST_P(Convolver, AStallIsUnheardWhileTheCpuCoversAndOtherwiseComesBackInTime) {
    using detail::LatePolicy;
    const Response response = random_response(2, 2, 5'000), other = random_response(2, 2, 4'000, 7);
    const auto plan = Processor::convolver(response);
    const detail::Chain chain{std::array{plan}};
    const auto input = noise(2, 64 * 400);
    // A stall that the worker catches up on, one that it starts again after, and a swap in that.
    const auto perform = [&](LatePolicy policy, Trouble trouble) {
        const auto device = std::make_shared<TroubledDevice>(GetParam().backend, Backend::cuda);
        const auto report = std::make_unique<detail::Report>();
        detail::Scheduler scheduler{
            chain, device, on_target({.block_frames = 64, .rescue_budget = 0}), policy, *report};
        Audio<float> output{2, input.frames()};
        for (Frames block = 0; block < 400; ++block) {
            const bool troubled = trouble != Trouble::none &&
                                  ((block >= 90 && block < 100) || (block >= 150 && block < 290));
            // A failure lasts, or the worker might sleep through it.
            if (device->trouble != Trouble::failure)
                device->trouble = troubled ? trouble : Trouble::none;
            if (block == 200) {
                scheduler.replace(
                    0, dynamic_cast<const detail::live::ConvolvePlan&>(chain.plan(0)).with(other));
            }
            const auto work = [&] {
                return scheduler.process(64, input.view().from(64 * block),
                                         output.view().from(64 * block), !troubled, Submit::now);
            };
            troubled ? on_audio_thread(work) : work();
        }
        const bool stalled = trouble == Trouble::stall;
        EXPECT_EQ(report->lost.get() > 100, stalled && policy == LatePolicy::fade);
        EXPECT_EQ(report->rescued.get() > 0 && trouble != Trouble::failure,
                  stalled && policy != LatePolicy::fade);
        EXPECT_GE(report->rescued.get() + report->lost.get(), stalled ? 100 : 0);
        EXPECT_EQ(report->device_failure != nullptr, trouble == Trouble::failure);
        return output;
    };
    const auto calm = perform(LatePolicy::rescue, Trouble::none);
    for (const LatePolicy policy : {LatePolicy::rescue, LatePolicy::shadow}) {
        EXPECT_LT(error_db(perform(policy, Trouble::stall), calm), -120);
    }
    EXPECT_LT(error_db(perform(LatePolicy::shadow, Trouble::failure), calm), -120);
    const auto faded = perform(LatePolicy::fade, Trouble::stall);
    EXPECT_TRUE(same_bits(faded.cut(64 * 200, 640), Audio<float>{2, 640}));
    for (const Frames block : {110, 300}) {
        EXPECT_TRUE(same_bits(faded.cut(64 * block, 2'500), calm.cut(64 * block, 2'500)));
    }
}

TEST_P(Convolver, AStallIsUnheardWhileALaterProcessorRemembersASwap) {
    const std::vector chain{Processor::convolver(random_response(1, 1, 100)),
                            Processor::convolver(random_response(1, 1, 3'000, 2))};
    const auto input = noise(1, 64 * 200);
    const auto perform = [&](Trouble trouble) {
        const auto device = std::make_shared<TroubledDevice>(GetParam().backend, Backend::cuda);
        Engine engine = detail::Access::engine_on(
            device, chain,
            on_target({.channels = 1, .block_frames = 64, .rescue_budget = HUGE_VAL}));
        Audio<float> output{1, input.frames()};
        for (Frames block = 0; block < 200; ++block) {
            const bool troubled = trouble != Trouble::none && block >= 50 && block < 60;
            device->trouble = troubled ? trouble : Trouble::none;
            engine.set_offline(!troubled);
            if (block == 20 || block == 30) engine.swap(0, random_response(1, 1, 100, block));
            EXPECT_EQ(
                engine.process(input.view().slice(64 * block, 64), output.view().from(64 * block))
                    .produced,
                64);
        }
        EXPECT_EQ(engine.stats().rescued_chunks > 0, trouble == Trouble::stall);
        EXPECT_FALSE(engine.swapping());
        return output;
    };
    EXPECT_LT(error_db(perform(Trouble::stall), perform(Trouble::none)), -120);
}

/// Does nothing, but takes 5 ms over one frame in 64.
class UnevenPlan final : public detail::Plan {
public:
    [[nodiscard]] const detail::Timing& timing() const noexcept override { return timing_; }
    [[nodiscard]] int outputs(int inputs) const override { return inputs; }
    [[nodiscard]] Frames cycle_frames() const noexcept override { return 64; }
    [[nodiscard]] const detail::Kind& kind() const noexcept override {
        return detail::convolve_kind;
    }
    void run_on_cpu(const detail::StageIo& io,
                    const detail::StageState& /*state*/) const noexcept override {
        if (io.output_range.end % 64 == 48)
            std::this_thread::sleep_for(std::chrono::milliseconds{5});
    }

private:
    detail::Timing timing_{.in_rate = rate, .out_rate = rate, .ratio = {}};
};

TEST(ConvolverGuarantee, ItGoesByTheDearestBlock) {
    const detail::Chain uneven{std::make_shared<UnevenPlan>()};
    EXPECT_EQ(detail::find_late_policy(uneven, {.block_frames = 16}), detail::LatePolicy::fade);

    const Response response = random_response(1, 1, 20'000);
    EXPECT_EQ(detail::Access::plan(Processor::convolver(response))->cycle_frames(),
              detail::live::Layout(response, 20'000).levels.back().size);
}

TEST_P(Convolver, ManyEnginesShareAWorkerWithoutTouchingEachOther) {
    std::vector<Response> responses;
    std::vector<Engine> engines;
    std::vector<Audio<float>> outputs(30, Audio<float>{1, 3'000});
    for (int i = 0; i < 30; ++i) {
        responses.push_back(random_response(1, 1, 1 + 90 * i, i));
        engines.emplace_back(
            std::vector{Processor::convolver(responses.back())},
            on_target({.channels = 1, .block_frames = 100, .rescue_budget = HUGE_VAL}));
        engines.back().set_offline(true);
    }
    const auto input = noise(1, 3'000);
    for (Frames at = 0; at < 3'000; at += 100) {
        for (int i = 0; i < 30; ++i) {
            ASSERT_EQ(
                engines[i]
                    .process(input.view().slice(at, 100), outputs[i].view().from(at), Submit::later)
                    .produced,
                100);
        }
        for (Engine& engine : engines) engine.submit();
    }
    for (int i = 0; i < 30; ++i) {
        EXPECT_LT(error_db(outputs[i].cut(200, 2'800), direct(responses[i], input.cut(0, 2'800))),
                  -125);
    }
}

}  // namespace
}  // namespace sincline::test
