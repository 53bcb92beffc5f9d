// What each part of the rig does to the sound.
#include "tests/plugin/support.hpp"
#include "tests/support/amp_models.hpp"

#include <gmock/gmock.h>

namespace sincline::test {
namespace {

/// Of the second half, once filters have settled.
double level_db(const Audio<float>& audio, int channel = 0) {
    return decibels(peak(audio.cut(audio.frames() / 2, audio.frames() / 2).channel(channel)));
}

/// It falls by 60 dB over its length.
Audio<float> hall(int channels, Frames frames) {
    Audio<float> taps = noise(channels, frames);
    for (std::size_t i = 0; i < taps.samples.size(); ++i)
        taps.samples[i] *= static_cast<float>(std::pow(1e-3, 1.0 * i / taps.samples.size()));
    return taps;
}

TEST_P(PluginOn, AFullRigSoundsAsItDoesOnTheCpu) {
    Host cpu;
    for (Host* each : {&host, &cpu}) {
        set_up_rig(*each);
        each->set(Id::gate, GetParam() == "opencl" ? "Off" : "On");
        each->prepare({44'100, 256});
    }
    const auto input = noise(2, 4000).cut(0, 16'000);
    const auto sound = [&](Host& each) {
        Audio<float> all = each.render(input, blocks_of(256), true);
        each.set(Id::mid, 9), each.set(Id::pedal, 0), each.set(Id::cabinet_a_pan, 100);
        append(all, each.render(input, blocks_of(256), true));
        return all;
    };
    EXPECT_LT(error_db(sound(host), sound(cpu)), -90);
    EXPECT_EQ(name(host.instance.status().backend), GetParam());
}

TEST(PluginRig, WhatOpenClCannotRunPlaysOnTheCpuAndSaysSo) {
    if (!has("opencl")) GTEST_SKIP() << "no opencl device is available";
    Host host;
    host.set(Id::backend, "OpenCL");
    host.set(Id::gate, "On");
    host.prepare({});
    EXPECT_EQ(host.instance.status().backend, Backend::cpu);
    EXPECT_EQ(host.instance.latency_frames(), 0);
    EXPECT_THAT(host.instance.status().trouble, testing::HasSubstr("The CPU is playing instead"));
}

TEST(PluginRig, AutoMovesToTheGpuWhenOversamplingIsTooMuchForTheCpu) {
    if (!has("cuda")) GTEST_SKIP() << "no cuda device is available";
    Host host;
    for (const Slot slot : plugin::model_slots) host.load(slot, nam::standard());
    host.set(Id::input, "Stereo");
    host.prepare({48'000, 256});
    EXPECT_EQ(host.instance.status().backend, Backend::cpu);
    host.set(Id::oversampling, "16x");
    host.prepare({48'000, 256});
    EXPECT_EQ(host.instance.status().backend, Backend::cuda);
}

TEST(PluginRig, AtTheModelsRateAFullRigHasNoLatencyWhateverTheRoomsRate) {
    Host host;
    set_up_rig(host);
    host.load(Slot::cabinet_a, cabinet());
    for (const int rate : {48'000, 44'100, 96'000}) {
        host.load(Slot::room, hall(2, 3000), rate);
        host.prepare({48'000, 64});
        EXPECT_EQ(host.instance.latency_frames(), 0) << rate;
    }
}

TEST(PluginRig, ABypassedSlotSoundsAsAnEmptyOne) {
    const auto input = noise(2, 3000);
    for (const auto& [slot, id] : {std::pair{Slot::pedal, Id::pedal},
                                   {Slot::amp, Id::amp},
                                   {Slot::cabinet_a, Id::cabinet_a},
                                   {Slot::cabinet_b, Id::cabinet_b},
                                   {Slot::room, Id::room}}) {
        Host host;
        set_up_rig(host);
        host.load(Slot::cabinet_a, cabinet());
        const auto full = host.render(input);
        host.set(id, "Off");
        const auto bypassed = host.render(input);
        EXPECT_GT(error_db(bypassed, full), -20) << plugin::spec_of(id).name;
        host.instance.clear(slot);
        EXPECT_LT(error_db(bypassed, host.render(input)), -110) << plugin::spec_of(id).name;
    }
    Host host;
    set_up_rig(host);
    host.load(Slot::cabinet_a, cabinet());
    for (const Id id : {Id::gate, Id::pedal, Id::amp, Id::cabinet_a, Id::cabinet_b, Id::room,
                        Id::input_gain, Id::output_gain}) {
        host.set(id, 0);
    }
    host.set(Id::mix, 100);
    EXPECT_EQ(host.render(input).channel(1).samples, input.channel(0).samples);
}

TEST(PluginRig, TheGateHearsTheCleanInputAndActsAfterTheAmp) {
    Host host;
    host.load(Slot::amp, model_text());
    host.set(Id::input_gain, 24);
    // Driven, the hiss is above the threshold.
    Audio<float> input = noise(1, 48'000);
    for (float& sample : input.samples) sample *= 5e-4F;
    std::ranges::copy(tone(220, 48'000, 9600, 1).samples, input.samples.begin() + 12'000);
    host.prepare({48'000, 64, 1, 1});
    const auto open = host.render(input);
    host.set(Id::gate, "On");
    const auto gated = host.render(input);
    EXPECT_GT(peak(open.cut(36'000, 12'000)), 1e-4);
    EXPECT_EQ(peak(gated.cut(36'000, 12'000)), 0);
    EXPECT_EQ(gated.cut(12'100, 9500).samples, open.cut(12'100, 9500).samples);
    host.set(Id::gate_threshold, -80);
    EXPECT_EQ(host.render(input).cut(36'000, 9000).samples, open.cut(36'000, 9000).samples);
}

TEST(PluginRig, EachToneControlMovesItsOwnBand) {
    const std::array ids{Id::bass, Id::mid, Id::treble};
    const std::array bands{25.0, 600.0, 15'000.0};
    for (int control = 0; control < 3; ++control) {
        Host host;
        host.set(ids[control], control == 1 ? -9 : 9);
        for (int band = 0; band < 3; ++band) {
            const auto input = tone(bands[band] + 1, 48'000, 9600);
            EXPECT_NEAR(level_db(host.render(input)) - level_db(input),
                        band != control ? 0
                        : control == 1  ? -9
                                        : 9,
                        0.15);
        }
    }
}

TEST(PluginRig, TwoCabinetsBlendByLevelPanAndPolarity) {
    Host host;
    host.set(Id::normalize_response, "Off");
    host.prepare({48'000, 64, 1, 2});
    const auto expect = [&](float left, float right) {
        EXPECT_THAT(host.render(Audio<float>{1, 1, 1}).samples,
                    testing::Pointwise(testing::FloatNear(1e-5F), {left, right}));
    };
    host.load(Slot::cabinet_b, Audio<float>{1, 1, 8});
    expect(8, 8);
    host.load(Slot::cabinet_a, Audio<float>{2, 1, 2});
    expect(5, 5);
    host.set(Id::cabinet_b_invert, "On");
    expect(-3, -3);
    host.set(Id::cabinet_a_level, 20);
    expect(6, 6);
    host.set(Id::cabinet_a_pan, -100);
    host.set(Id::cabinet_b_pan, 50);
    expect(8, -4);
    host.set(Id::cabinet_b, "Off");
    expect(20, 0);
}

TEST(PluginRig, CalibrationGivesEachModelItsRealLevel) {
    const auto input = noise(2, 2000);
    Host calibrated, by_hand;
    for (Host* each : {&calibrated, &by_hand}) {
        each->load(Slot::pedal,
                   model_text_with(R"("input_level_dbu": 9, "output_level_dbu": 4)", 2));
        each->load(Slot::amp, model_text_with(R"("input_level_dbu": 11, "output_level_dbu": 35)"));
        each->set(Id::normalize, "Off");
        each->set(Id::interface_level, 15);
    }
    calibrated.set(Id::calibrate, "On");
    by_hand.set(Id::input_gain, 15 - 9);
    by_hand.set(Id::pedal_level, 4 - 11);
    EXPECT_LT(error_db(calibrated.render(input), by_hand.render(input)), -100);
    for (Host* each : {&calibrated, &by_hand}) each->set(Id::pedal, "Off");
    by_hand.set(Id::input_gain, 15 - 11);
    EXPECT_LT(error_db(calibrated.render(input), by_hand.render(input)), -100);
}

TEST(PluginRig, TheRoomsTailRingsOnWhateverElseChanges) {
    const Folder folder;
    const std::string loud = folder.path() + "/loud.sincline";
    Host other;
    other.set(Id::output_gain, 30);
    other.instance.save_preset(loud);
    const std::vector<std::function<void(Host&)>> changes{
        [](Host& host) { host.load(Slot::amp, model_text(3)); },
        [](Host& host) { host.instance.clear(Slot::cabinet_a); },
        [](Host& host) { host.set(Id::oversampling, "2x"); },
        [](Host& host) { host.set(Id::input, "Right"); },
        [](Host& host) { host.set(Id::room, "Off"); },
        [](Host& host) {
            host.instance.switch_side();
            host.set(Id::output_gain, 30);
            host.instance.switch_side();
            host.instance.switch_side();
        },
        [](Host& host) { host.load(Slot::room, cabinet()); },
        [](Host& host) { host.instance.clear(Slot::room); },
        [&](Host& host) { host.instance.load(Slot::preset, loud); }};
    const auto tail_after = [&](const std::function<void(Host&)>& change) {
        Host host;
        set_up_rig(host);
        host.load(Slot::room, hall(2, 48'000));
        host.render(noise(2, 2000).cut(0, 14'000));
        change(host);
        return host.play(Audio<float>{2, 20'000}, blocks_of(512), true);
    };
    const auto tail = tail_after([](Host&) {});
    ASSERT_GT(peak(tail.cut(19'000, 1000)), 1e-6);
    for (std::size_t i = 0; i < changes.size(); ++i)
        EXPECT_LT(error_db(tail_after(changes[i]), tail), -90) << i;
    for (const Id id : {Id::bypass, Id::tuner}) {
        const auto after = tail_after([&](Host& host) {
            host.instance.load(Slot::preset, loud);
            host.set(id, "On");
        });
        EXPECT_EQ(peak(after.cut(2000, 18'000)), 0) << plugin::spec_of(id).name;
    }
}

TEST(PluginRig, SteppingThroughRoomsFadesTheOldestTails) {
    Host host;
    host.set(Id::room_mix, 100);
    host.prepare({48'000, 512, 1, 1});
    Audio<float> output{1, 0};
    const auto input = tone(50, 48'000, 9 * 9600, 1);
    for (int i = 0; i < 9; ++i) {
        Audio<float> echo{1, 96'000};
        echo.at(i) = echo.at(14'400 + i) = 1;
        host.load(Slot::room, echo);
        append(output, host.play(input.cut(i * 9600, 9600), blocks_of(512), true));
    }
    EXPECT_LT(sharpest_bend(output.cut(15'000, output.frames() - 15'000)), 1e-3);
    host.load(Slot::room, Audio<float>{1, 1, -1});
    EXPECT_NEAR(host.play(Audio<float>{1, 110'000, 0.5F}, blocks_of(512), true).at(109'999), -0.5,
                1e-5);
}

TEST(PluginRig, TheTunerMutesUnlessItIsToldNotToOrThePluginIsBypassed) {
    Host host;
    const auto input = noise(2, 100);
    host.set(Id::tuner, "On");
    EXPECT_EQ(peak(host.render(input)), 0);
    for (const auto& [mute, bypass] : {std::pair{0, 0}, {1, 1}}) {
        host.set(Id::tuner_mute, mute);
        host.set(Id::bypass, bypass);
        EXPECT_EQ(host.render(input).samples, input.samples);
    }
}

TEST(PluginRig, WhatIsPlayedIntoAMutedTunerDoesNotRingInTheRoom) {
    Host host;
    host.load(Slot::room, hall(2, 9600));
    host.set(Id::tuner, "On");
    host.render(noise(2, 2000));
    host.set(Id::tuner, "Off");
    EXPECT_LT(peak(host.play(Audio<float>{2, 4000})), 1e-9);
}

/// The sharpest bend, as a share of the peak around it. A step gives about 1.
double worst_click(const Audio<float>& audio, Frames around) {
    double worst = 0;
    for (int c = 0; c < audio.channels; ++c) {
        const Audio<float> one = audio.channel(c);
        for (Frames at = 0; at + 2 * around < one.frames(); at += around) {
            const float level = peak(one.cut(std::max<Frames>(at - around, 0), 3 * around));
            worst = std::max(worst, sharpest_bend(one.cut(at, around + 2)) / (level + 1e-4));
        }
    }
    return worst;
}

/// Responses that pass a low tone about as well as a high one, or better.
Audio<float> dull_response(std::mt19937& random) {
    Audio<float> taps{1 << random() % 3, std::array<Frames, 3>{1, 200, 9000}[random() % 3]};
    for (int c = 0; c < taps.channels; ++c) {
        const float height = std::array{-0.3F, 0.5F, 4.0F}[random() % 3];
        for (Frames f = 0; f < taps.frames(); ++f) taps.at(f, c) = height * std::exp(-f / 30.0F);
        taps.at(taps.frames() - 1, c) += height;
    }
    return taps;
}

void change_something(Host& host, std::mt19937& random, std::size_t step, const Folder& folder) {
    // Each parameter has its turn.
    for (const std::size_t index : {step, std::size_t{random()}}) {
        const plugin::ParameterSpec& spec =
            plugin::parameter_specs()[index % plugin::parameter_count];
        const float share = std::uniform_real_distribution<float>{}(random);
        const bool silences = spec.id == Id::bypass || spec.id == Id::tuner;
        host.set(spec.id, spec.value_at(silences ? 0.7F * share : share));
    }
    const Slot slot = plugin::file_slots[random() % plugin::file_slots.size()];
    const std::string preset = folder.path() + "/a.sincline";
    switch (random() % 12) {
        case 0:
            host.instance.clear(slot);
            break;
        case 1:
            host.instance.save_preset(preset);
            break;
        case 2:
            host.instance.load(Slot::preset, preset);
            break;
        case 3:
            host.instance.switch_side();
            break;
        case 4:
            host.instance.undo();
            break;
        case 5:
        case 6:
        case 7:
        case 8:
            if (!holds_model(slot))
                return host.load(slot, dull_response(random), random() % 2 ? 48'000 : 44'100);
            return host.load(slot, random() % 2 ? sized_model_text()
                                                : model_text_with(R"("input_level_dbu": 18)"));
        default:
            break;
    }
}

TEST(PluginRig, NoRandomChangeOfAParameterFileBlockOrRateClicks) {
    const Folder folder;
    std::mt19937 random{21};
    Host host;
    std::size_t step = 0;
    for (int stream = 0; stream < 6; ++stream) {
        const std::int64_t rate = std::array{44'100, 48'000, 88'200, 96'000}[random() % 4];
        const Frames block = 16 << random() % 7;
        const int inputs = 1 + static_cast<int>(random() % 2);
        host.prepare({rate, block, inputs, std::max<int>(inputs, 1 + random() % 2)});
        constexpr Frames changes = 20;
        const Frames each = rate / 8;
        Audio<float> input = tone(61, rate, (changes + 1) * each, inputs);
        for (Frames f = 0; f < input.frames(); ++f) {
            const double rise = std::min(1.0, 1.0 * f / each);
            for (int c = 0; c < inputs; ++c)
                input.at(f, c) *= static_cast<float>(0.02 * rise * rise);
        }
        Audio<float> output = host.play(input.cut(0, each));
        for (Frames change = 1; change <= changes; ++change) {
            change_something(host, random, step++, folder);
            // This plays faster than real time, and would leave most changes behind.
            host.instance.process(nullptr, 0, {.offline = true});
            append(output,
                   host.play(input.cut(change * each, each), random_blocks(2 * block, random())));
        }
        ASSERT_TRUE(std::ranges::all_of(output.samples, [](float x) { return std::isfinite(x); }));
        EXPECT_GT(peak(output), 1e-3) << stream;
        EXPECT_LT(worst_click(output, rate / 25), 0.05) << stream;
    }
    EXPECT_GT(step, 3 * plugin::parameter_count);
}

}  // namespace
}  // namespace sincline::test
