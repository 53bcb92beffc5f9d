// Amps in a live engine: other rates, swaps, late workers and many models at once.
#include <gmock/gmock.h>

#include <complex>
#include <thread>

#include "engine/core/access.hpp"
#include "engine/processors/amp/amp_plan.hpp"
#include "engine/run/live/scheduler.hpp"
#include "tests/support/amp_models.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play_amp.hpp"
#include "tests/support/troubled_device.hpp"

namespace sincline::test {
namespace {

using nam::with;
using testing::HasSubstr;
using testing::ThrowsMessage;

class LiveAmp : public OnTarget {
protected:
    static EngineConfig config(int channels = 1, Frames block = 64) {
        return on_target({.channels = channels, .block_frames = block, .rescue_budget = HUGE_VAL});
    }

    const AmpModel small = AmpModel::parse(nam::wavenet());
    const AmpModel other =
        AmpModel::parse(with(with(nam::wavenet(), "Tanh", "Softsign"), "[1,90]", "[7,200]"));
};

INSTANTIATE_TEST_SUITE_P(On, LiveAmp, testing::ValuesIn(engine_targets()),
                         testing::PrintToStringParamName());

/// Tones up to 17 kHz, which swell from nothing, so that they are the same sound at any rate.
Audio<double> chord(std::int64_t rate) {
    Audio<double> audio{1, rate / 5};
    for (Frames f = 0; f < audio.frames(); ++f) {
        const double t = static_cast<double>(f) / static_cast<double>(rate);
        for (const double hz : {110.0, 1'234.0, 5'000.0, 17'000.0})
            audio.at(f) += 0.2 * std::sin(2 * std::numbers::pi * hz * t);
        audio.at(f) *= std::exp(-std::pow((t - 0.1) / 0.025, 2));
    }
    return audio;
}

/// The chord's spectrum below 18 kHz, as real and imaginary parts. A window hides the offset's
/// ends.
Audio<double> spectrum(const Audio<double>& audio, std::int64_t rate) {
    Audio<double> bins{2, 18'000 / 25};
    for (Frames bin = 0; bin < bins.frames(); ++bin) {
        const double step = 1.0 / static_cast<double>(rate);
        const auto turn =
            std::polar(1.0, 2 * std::numbers::pi * 25 * static_cast<double>(bin) * step);
        std::complex<double> sum, phase = step;
        for (Frames f = 0; f < audio.frames(); ++f, phase *= turn) {
            const double edge = static_cast<double>(f) * step * 10 - 1;
            const double window = 1 - edge * edge;
            sum += audio.at(f) * window * window * window * phase;
        }
        bins.at(bin, 0) = sum.real();
        bins.at(bin, 1) = sum.imag();
    }
    return bins;
}

TEST_P(LiveAmp, SoundsTheSameAtEveryHostRate) {
    const auto heard_at = [&](std::int64_t rate) {
        Engine engine{Processor::at_rate(rate, {Processor::amp(small.with_gains(12, 0))}),
                      config(1, 512)};
        const Frames latency = engine.latency_frames();
        // Each block gives as many frames as it takes, a day into the stream too.
        EXPECT_EQ(engine.seek(rate * 86'400), Status::ok);
        for (const Frames block : {1, 37, 512}) EXPECT_EQ(engine.output_frames_for(block), block);
        const auto output = play(engine, chord(rate), random_blocks(512, 1), Caller::offline);
        EXPECT_EQ(engine.latency_frames(), latency);
        return spectrum(output, rate);
    };
    const auto own = heard_at(48'000);
    for (const std::int64_t rate : {44'100, 96'000, 192'000})
        EXPECT_LT(error_db(heard_at(rate), own), -80) << rate;
}

TEST_P(LiveAmp, ACabinetHearsWhatTheAmpAloneGives) {
    const auto taps = noise(1, 300, 2), input = noise(1, 1'000);
    const auto cabinet = Processor::convolver(Response::of_channels(taps.view(), 48'000, 1));
    Engine both{{Processor::amp(small), cabinet}, config()}, alone{{cabinet}, config()};
    EXPECT_LT(
        error_db(play(both, input, blocks_of(50), Caller::offline),
                 play(alone, play(small, input.cut(-300, 1'300)), blocks_of(64), Caller::offline)
                     .cut(300, 1'000)),
        -110);
}

TEST_P(LiveAmp, ASwapIsACrossfadeOfBothModelsFullyWarm) {
    const auto input = noise(2, 6'000);
    const auto from = play(small, input), to = play(other, input);
    Engine engine{{Processor::amp(small)}, config(2, 100)};
    Frames blocks = 0;
    const Blocks swapping = [&] {
        if (++blocks == 11) engine.swap(0, other);
        return 100;
    };
    const auto output = play(engine, input, swapping, Caller::offline);
    EXPECT_FALSE(engine.swapping());
    Audio<double> expected{2, input.frames()};
    for (Frames i = 0; i < std::ssize(expected.samples); ++i) {
        const Frames into = i / 2 - 1'000 - (other.receptive_frames() - 1);
        const double t = std::clamp(static_cast<double>(into) / 960, 0.0, 1.0);
        expected.samples[i] = std::lerp(from.samples[i], to.samples[i], t * t * (3 - 2 * t));
    }
    EXPECT_LT(error_db(output, expected), -110);
    engine.reset();
    EXPECT_LT(error_db(play(engine, input, blocks_of(100), Caller::offline), to), -110);
    EXPECT_EQ(engine.stats().rescued_chunks, 0);
}

TEST_P(LiveAmp, SwapsFromAnotherThreadMakeNoClick) {
    Engine engine{{Processor::amp(small, {500})}, config()};
    std::atomic<int> swaps{0};
    const std::jthread loader{[&] {
        for (; swaps < 40; ++swaps) {
            engine.swap(0, (swaps % 2 == 0 ? other : small).with_gains(0, -(swaps % 7)));
            detail::wait_until([&] { return !engine.swapping(); });
        }
    }};
    const auto input = tones<float>({1.0 / 640}, 640, 0.05);
    Audio<float> output{1, 64};
    double last[2] = {}, sharpest = 0, loudest = 0;
    for (Frames block = 0; swaps < 40; ++block) {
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

TEST_P(LiveAmp, ASwapThatDoesNotFitLeavesTheOldModelPlaying) {
    Engine engine{{Processor::amp(small, {300})}, config()};
    const auto refused = [&](int processor, const AmpModel& model, const char* why) {
        EXPECT_THAT([&] { engine.swap(processor, model); }, ThrowsMessage<Error>(HasSubstr(why)));
    };
    const auto changed = [](const char* old, const char* replacement) {
        return AmpModel::parse(with(nam::gain("1"), old, replacement));
    };
    refused(0, other, "AmpRoom of 415 frames");
    refused(0, changed("{", R"({"sample_rate":44100,)"), "is for 44100 Hz");
    refused(0, changed(R"("bias")", R"("out_channels":2,"bias")"), "takes 1 channels to 2");
    refused(1, small, "not an amp");
    if (GetParam().backend != Backend::cpu) refused(0, AmpModel::parse(nam::lstm()), "LSTM");
    EXPECT_FALSE(engine.swapping());
    const auto input = noise(1, 300);
    EXPECT_LT(error_db(play(engine, input, blocks_of(64), Caller::offline), play(small, input)),
              -110);
}

TEST_P(LiveAmp, AnLstmGoesToTheCpuUnderAutoAndSaysSo) {
    const AmpModel recurrent = AmpModel::parse(nam::lstm());
    EXPECT_THAT([&] { Engine({Processor::amp(recurrent)}, {.backend = Backend::cuda}); },
                ThrowsMessage<BackendError>(HasSubstr("LSTM")));
    const Engine from_the_start{{Processor::amp(recurrent)}, {}};
    EXPECT_EQ(from_the_start.backend(), Backend::cpu);
    EXPECT_THAT(from_the_start.stats().cpu_only, HasSubstr("LSTM"));

    EngineConfig automatic = config();
    automatic.backend = Backend::automatic;
    Engine engine = detail::Access::engine_on(
        std::make_shared<TroubledDevice>(GetParam().backend, Backend::cuda),
        {Processor::amp(small, {1'000})}, automatic);
    EXPECT_EQ(engine.backend(), Backend::cuda);
    EXPECT_EQ(engine.stats().cpu_only, nullptr);
    const auto input = noise(1, 4'000);
    Frames blocks = 0;
    const Blocks swapping = [&] {
        if (++blocks == 11) engine.swap(0, recurrent);
        return 64;
    };
    const auto output = play(engine, input, swapping, Caller::offline);
    EXPECT_EQ(engine.backend(), Backend::cpu);
    EXPECT_THAT(engine.stats().cpu_only, HasSubstr("LSTM"));
    EXPECT_EQ(engine.stats().device_failure, nullptr);
    EXPECT_LT(error_db(output.cut(0, 1'600), play(small, input).cut(0, 1'600)), -110);
    EXPECT_LT(error_db(output.cut(2'600, 1'400), play(recurrent, input).cut(2'600, 1'400)), -110);
}

TEST_P(LiveAmp, ALateBlockMakesNoClickAndNoShift) {
    using detail::LatePolicy;
    const auto plans = Processor::at_rate(44'100, {Processor::amp(small, {500})});
    const detail::Chain chain{plans};
    const auto input = noise(2, 64 * 200);
    // A stall that the worker catches up on, and a longer one, in which a swap begins and ends.
    const auto perform = [&](LatePolicy policy, Trouble trouble) {
        const auto device = std::make_shared<TroubledDevice>(GetParam().backend, Backend::cuda);
        const auto report = std::make_unique<detail::Report>();
        detail::Scheduler scheduler{
            chain, device, on_target({.block_frames = 64, .rescue_budget = 0}), policy, *report};
        Audio<float> output{2, input.frames()};
        for (Frames block = 0; block < 200; ++block) {
            const bool troubled = trouble != Trouble::none &&
                                  ((block >= 30 && block < 34) || (block >= 60 && block < 130));
            if (device->trouble != Trouble::failure)
                device->trouble = troubled ? trouble : Trouble::none;
            if (block == 20 || block == 70 || block == 120) {
                const auto& amp = dynamic_cast<const detail::amp::AmpPlan&>(chain.plan(1));
                scheduler.replace(1, amp.with(block == 70 ? small : other));
            }
            const auto work = [&] {
                return scheduler.process(64, input.view().from(64 * block),
                                         output.view().from(64 * block), !troubled, Submit::now);
            };
            troubled ? on_audio_thread(work) : work();
        }
        if (trouble == Trouble::stall) {
            EXPECT_GT((policy == LatePolicy::fade ? report->lost : report->rescued).get(), 60);
        }
        return output;
    };
    const auto calm = perform(LatePolicy::rescue, Trouble::none);
    for (const LatePolicy policy : {LatePolicy::rescue, LatePolicy::shadow}) {
        EXPECT_LT(error_db(perform(policy, Trouble::stall), calm), -110);
        EXPECT_LT(error_db(perform(policy, Trouble::failure), calm), -110);
    }
    const auto faded = perform(LatePolicy::fade, Trouble::stall);
    EXPECT_LT(error_db(faded.cut(64 * 134, 4'000), calm.cut(64 * 134, 4'000)), -110);
}

TEST(LiveLstm, ARescueIsExactThroughSwaps) {
    // Its forget gate is shut tight, so no window would bring its state back.
    const auto remembering = [](const std::string& weight) {
        return AmpModel::parse(
            with(nam::lstm_cell("0,0, 0,0, " + weight + ",0, 0,0,  -4,30,0,4,  0,0,  1,0"), "{",
                 R"({"sample_rate":2000,)"));
    };
    const auto input = noise(2, 64 * 200);
    const auto perform = [&](Trouble trouble) {
        const auto device = std::make_shared<TroubledDevice>(Backend::cpu, Backend::cpu);
        Engine engine = detail::Access::engine_on(
            device, Processor::at_rate(2'205, {Processor::amp(remembering("1"), {0})}),
            {.block_frames = 64, .backend = Backend::cpu, .rescue_budget = HUGE_VAL});
        Audio<float> output{2, input.frames()};
        for (Frames block = 0; block < 200; ++block) {
            const bool troubled = trouble != Trouble::none && block % 25 >= 9 && block % 25 < 21;
            device->trouble = troubled ? trouble : Trouble::none;
            if (block == 30 || block == 115) engine.swap(1, remembering(block == 30 ? "-1" : "2"));
            engine.set_offline(!troubled);
            const auto work = [&] {
                return engine.process(input.view().slice(64 * block, 64),
                                      output.view().from(64 * block));
            };
            troubled ? on_audio_thread(work) : work();
        }
        EXPECT_EQ(engine.stats().rescued_chunks > 50, trouble == Trouble::stall);
        return output;
    };
    EXPECT_TRUE(same_bits(perform(Trouble::stall), perform(Trouble::none)));
}

TEST(LiveLstm, LaterStagesStartSettledOnItsOffset) {
    for (const bool rests : {true, false}) {
        const AmpModel model =
            AmpModel::parse(rests ? nam::lstm_cell("0,0, 0,0, 1,0, 0,0,  0,-30,1,4,  0,0,  1,0")
                                  : nam::drifting_lstm());
        const Audio<float> taps{1, 3'000, 1.0F / 3'000};
        const std::vector<Processor> chain{
            Processor::amp(AmpModel::parse(nam::wavenet()), {0}), Processor::amp(model, {0}),
            Processor::convolver(Response::of_channels(taps.view(), 48'000, 1), {1}),
            Processor::limiter(48'000, 1, {})};
        const auto perform = [&](const Audio<float>& input, Trouble trouble) {
            const auto device = std::make_shared<TroubledDevice>(Backend::cpu, Backend::cpu);
            Engine engine = detail::Access::engine_on(device, chain,
                                                      {.channels = 1,
                                                       .block_frames = 64,
                                                       .backend = Backend::cpu,
                                                       .rescue_budget = HUGE_VAL});
            Audio<float> output{1, input.frames()};
            for (Frames at = 0; at < input.frames(); at += 64) {
                const bool troubled = trouble != Trouble::none && at % 640 < 320;
                device->trouble = troubled ? trouble : Trouble::none;
                engine.set_offline(!troubled);
                EXPECT_EQ(
                    engine.process(input.view().slice(at, 64), output.view().from(at)).produced,
                    64);
            }
            device->trouble = Trouble::none;
            return output;
        };
        const auto input = noise(1, 2'560);
        const auto output = perform(input, Trouble::none);
        EXPECT_TRUE(same_bits(perform(input, Trouble::stall), output));
        if (!rests) continue;
        const auto after_silence = perform(input.cut(-4'096, 6'656), Trouble::none);
        // Past the latency. The convolver's blocks lie elsewhere, so its rounding differs.
        EXPECT_LT(error_db(output.cut(512, 2'048), after_silence.cut(4'608, 2'048)), -120);
    }
}

TEST_P(LiveAmp, EnginesOfDifferentModelsShareAStep) {
    const AmpModel models[] = {small, other, AmpModel::parse(nam::a2(3, 1871))};
    std::vector<Engine> engines;
    std::vector<Audio<float>> inputs, outputs;
    for (int i = 0; i < 6; ++i) {
        engines.push_back({{Processor::amp(models[i % 3], {0})}, config(1 + i)});
        engines.back().set_offline(true);
        inputs.push_back(noise(1 + i, 640, i));
        outputs.emplace_back(1 + i, 640);
    }
    for (Frames at = 0; at < 640; at += 64) {
        for (int i = 0; i < 6; ++i) {
            const auto in = inputs[i].view().slice(at, 64);
            ASSERT_EQ(engines[i].process(in, outputs[i].view().from(at), Submit::later).produced,
                      64);
        }
        for (Engine& engine : engines) engine.submit();
    }
    for (int i = 0; i < 6; ++i) {
        const auto expected = play(models[i % 3], inputs[i].cut(-engines[i].latency_frames(), 640));
        EXPECT_LT(error_db(outputs[i], expected), -105) << i;
        EXPECT_EQ(engines[i].stats().rescued_chunks, 0);
    }
}

}  // namespace
}  // namespace sincline::test
