// What the plugin sounds like, and when.
#include "plugins/core/state.hpp"
#include "tests/plugin/support.hpp"

#include <gmock/gmock.h>

namespace sincline::test {
namespace {

using testing::HasSubstr;

INSTANTIATE_TEST_SUITE_P(, PluginOn, testing::Values("cpu", "cuda", "opencl"),
                         [](const auto& test) { return test.param; });

TEST_P(PluginOn, AnImpulseLandsWhereTheLatencySays) {
    Audio<float> impulse{2, 6000};
    impulse.at(4321, 0) = 1;
    unsigned seed = 0;
    for (const std::int64_t rate : {44'100, 48'000, 88'200, 96'000, 176'400, 192'000}) {
        for (const Frames block : {1, 37, 512, 4096}) {
            const char* const others[] = {"16 kHz", "Auto", "44.1 kHz", "192 kHz", "32 kHz"};
            host.set(Id::rate, others[++seed % 5]);
            host.prepare({rate, block});
            for (const Blocks& blocks : {blocks_of(block), random_blocks(block, seed)}) {
                EXPECT_EQ(loudest_frame(host.render(impulse, blocks)), 4321)
                    << rate << " Hz, blocks of " << block;
            }
        }
    }
}

TEST_P(PluginOn, At16kHzALowToneNullsAndAHighOneIsGone) {
    host.set(Id::rate, "16 kHz");
    unsigned seed = 0;
    for (const std::int64_t rate : {44'100, 48'000, 96'000, 192'000}) {
        host.prepare({rate, 4096});
        EXPECT_EQ(name(host.instance.status().backend), GetParam());
        EXPECT_EQ(host.instance.status().cut_off_hz, 8000);
        const Frames edge = rate / 20;  // where the tone's start and end ring
        const auto input = tones<float>({1000.0 / rate, 9000.0 / rate}, 3 * edge);
        const auto output = host.render(input, random_blocks(4096, ++seed), true).cut(edge, edge);
        EXPECT_LT(error_db(output.channel(0), input.cut(edge, edge).channel(0)), -100) << rate;
        EXPECT_LT(decibels(peak(output.channel(1))), -120) << rate;
    }
}

TEST_P(PluginOn, DryAndBypassAreDelayedToMatch) {
    load_files(host.instance);
    host.prepare({44'100, 128});
    const Frames latency = host.instance.latency_frames();
    EXPECT_GT(latency, 0);
    const auto input = noise(2, 3000);
    host.set(Id::input, "Stereo");
    host.set(Id::input_gain, 12);
    host.set(Id::mix, 0);
    EXPECT_EQ(host.render(input, random_blocks(300, 1)).samples, input.samples);
    host.set(Id::input, "Left");
    host.set(Id::mix, 70);
    host.set(Id::output_gain, -9);
    host.set(Id::bypass, "On");
    EXPECT_EQ(host.render(input, random_blocks(300, 2)).samples, input.samples);
    EXPECT_EQ(host.instance.latency_frames(), latency);
}

TEST_P(PluginOn, ABounceSoundsAsPlaybackOnTheCpuDoes) {
    Host playback;
    for (Host* each : {&host, &playback}) {
        load_files(each->instance);
        each->prepare({44'100, 256});
    }
    const auto input = noise(2, 8000);
    EXPECT_LT(error_db(host.render(input, blocks_of(256), true),
                       playback.render(input, random_blocks(100, 1))),
              -100);
    EXPECT_EQ(host.instance.status().rescued_blocks, 0);
}

TEST_P(PluginOn, SilenceStaysSilentAtTheStartAfterAResetAndThroughAChange) {
    const Folder folder;
    const Audio<float> silence{2, 12'000};
    const auto level = [&] { return decibels(peak(host.play(silence, blocks_of(256), true))); };
    // A room that passes the model's offset, and takes longer to fill than a chain is warmed for.
    const std::string room = folder.write("a.wav", wav_bytes(Audio<float>{1, 9600, 1e-4F}));
    host.set(Id::normalize_response, "Off");
    for (const std::int64_t rate : {48'000, 44'100}) {
        host.instance.clear(Slot::cabinet_a);
        host.instance.load(Slot::amp, folder.write("1.nam", model_text(1)));
        host.prepare({rate, 256});
        EXPECT_LT(level(), -100) << rate;
        host.instance.load(Slot::cabinet_a, room);
        EXPECT_LT(level(), -100) << rate;
        host.instance.load(Slot::amp, folder.write("2.nam", model_text(2)));
        EXPECT_LT(level(), -100) << rate;
        EXPECT_GT(peak(host.play(noise(2, 1000), blocks_of(256), true)), 1e-4);
        host.instance.reset();
        EXPECT_LT(level(), -100) << rate;
    }
}

TEST(Plugin, AModelAtTheHostsRateAddsNoLatency) {
    const Folder folder;
    Host host;
    host.instance.load(Slot::amp, folder.write("a.nam", model_text()));
    host.instance.load(Slot::cabinet_a, folder.write("a.wav", wav_bytes(cabinet())));
    host.prepare({48'000, 64});
    EXPECT_EQ(host.instance.latency_frames(), 0);
    EXPECT_EQ(host.instance.status().cut_off_hz, 0);
    EXPECT_EQ(host.instance.status().trouble, "");
}

TEST(Plugin, AModelKeepsItsSoundAtAHigherRateAndIsCutOffAtALowerOne) {
    const Folder folder;
    Host host;
    host.instance.load(Slot::amp, folder.write("a.nam", model_text()));
    host.prepare({48'000, 64, 1, 1});
    const auto input = tone(3100, 48'000, 9600, 1);
    const auto own = host.render(input);
    host.set(Id::rate, "96 kHz");
    EXPECT_EQ(host.render(input).samples, own.samples);

    const auto third_harmonic = [](const Audio<float>& audio) {
        std::complex<double> sum;
        for (Frames f = 0; f < 4800; ++f) {
            const double turn = 2 * std::numbers::pi * f / 4800;
            sum += audio.at(3000 + f) * (1 - std::cos(turn)) * std::polar(1.0, 930 * turn);
        }
        return decibels(std::abs(sum));
    };
    host.set(Id::rate, "16 kHz");
    EXPECT_LT(third_harmonic(host.render(input)), third_harmonic(own) - 70);
}

TEST(Plugin, GainsMixSizeAndNormalizingDoWhatTheySay) {
    const Folder folder;
    const auto input = noise(2, 2000);
    const auto sound = [&](const std::string& model, const Audio<float>& audio,
                           std::initializer_list<std::pair<Id, float>> settings = {}) {
        Host host;
        EXPECT_TRUE(host.instance.load(Slot::amp, folder.write("a.nam", model)));
        for (const auto& [id, value] : settings) host.set(id, value);
        return host.render(audio);
    };
    Audio<float> louder = input;
    for (float& sample : louder.samples) sample *= 10;
    Audio<float> expected =
        sound(model_text(), louder, {{Id::normalize, 0}, {Id::input, choice(Id::input, "Stereo")}});
    const double normal_db =
        AmpModel::parse(model_text()).normalized(AmpLoudness::measured).output_gain_db();
    for (std::size_t i = 0; i < input.samples.size(); ++i) {
        const double wet = expected.samples[i] * std::pow(10, normal_db / 20);
        expected.samples[i] = static_cast<float>(0.1 * (0.25 * wet + 0.75 * input.samples[i]));
    }
    const auto mixed = sound(model_text(), input,
                             {{Id::input_gain, 20},
                              {Id::mix, 25},
                              {Id::output_gain, -20},
                              {Id::input, choice(Id::input, "Stereo")}});
    EXPECT_LT(error_db(mixed, expected), -120);

    for (const auto& [size, seed] : {std::pair{0, 2}, {49, 2}, {50, 1}, {100, 1}}) {
        EXPECT_EQ(sound(sized_model_text(), input, {{Id::model_size, size}}).samples,
                  sound(model_text(seed), input).samples)
            << size;
    }
}

TEST(Plugin, ByDefaultAResponseKeepsTheLevelAtAnyRate) {
    const Folder folder;
    const auto input = tone(200, 48'000, 6000);
    for (const int rate : {22'050, 48'000, 96'000}) {
        Host host;
        // Half a millisecond's average, which passes a low tone, and 30 dB on top.
        const int frames = rate / 2000;
        const Audio<float> taps{2, frames, 31.6F / frames};
        host.instance.load(Slot::cabinet_a, folder.write("a.wav", wav_bytes(taps, rate)));
        EXPECT_NEAR(decibels(2 * peak(host.render(input).cut(2000, 2000))), 2, 1) << rate;
        host.set(Id::normalize_response, "Off");
        EXPECT_NEAR(decibels(2 * peak(host.render(input).cut(2000, 2000))), 30, 0.5);
    }
}

TEST(Plugin, EachLayoutTakesEachKindOfResponse) {
    const Folder folder;
    struct Case {
        int inputs, outputs;
        std::vector<float> taps, heard;  // for inputs of 1 and 10
    };
    for (const auto& [inputs, outputs, taps, heard] :
         std::vector<Case>{{1, 1, {2}, {2}},
                           {1, 1, {2, 3}, {2}},
                           {1, 1, {2, 3, 4, 5}, {6}},
                           {1, 2, {}, {1, 1}},
                           {1, 2, {2}, {2, 2}},
                           {1, 2, {2, 3}, {2, 3}},
                           {1, 2, {2, 3, 4, 5}, {6, 8}},
                           {2, 2, {2}, {2, 20}},
                           {2, 2, {2, 3}, {2, 30}},
                           {2, 2, {2, 3, 4, 5}, {42, 53}}}) {
        Host host;
        Audio<float> response{static_cast<int>(taps.size()), 1}, input{inputs, 1, 10};
        host.set(Id::normalize_response, "Off");
        response.samples = taps;
        input.at(0) = 1;
        if (!taps.empty())
            host.instance.load(Slot::cabinet_a, folder.write("a.wav", wav_bytes(response)));
        host.prepare({48'000, 64, inputs, outputs});
        EXPECT_EQ(host.render(input).samples, heard);
    }
}

TEST_P(PluginOn, ASingleInputSoundsAsAMonoTrackDoes) {
    const auto input = noise(2, 3000);
    for (const auto& [setting, channel] : {std::pair{"Auto", 0}, {"Left", 0}, {"Right", 1}}) {
        Host mono;
        load_files(host.instance);
        load_files(mono.instance);
        for (Host* each : {&host, &mono}) {
            each->set(Id::input, setting);
            each->set(Id::mix, 60);
        }
        mono.prepare({48'000, 512, 1, 2});
        EXPECT_LT(
            error_db(host.render(input, blocks_of(512), true), mono.render(input.channel(channel))),
            -100)
            << setting;
    }
}

TEST(Plugin, TheOtherInputIsOfferedWhileOnlyItHasSound) {
    Host host;
    const auto offer_after = [&](float left, float right, Frames frames = 64) {
        Audio<float> input{2, frames, left};
        for (Frames f = 0; f < frames; ++f) input.at(f, 1) = right;
        host.play(input, blocks_of(512), true);
        return host.instance.status().better_input;
    };
    host.set(Id::input, "Left");
    host.prepare({8'000});
    EXPECT_EQ(offer_after(0, 1e-3F), std::nullopt);
    EXPECT_EQ(offer_after(1e-3F, 0.1F), plugin::Input::right);
    EXPECT_EQ(offer_after(0, 0, 72'000), plugin::Input::right);
    EXPECT_EQ(offer_after(0.1F, 0.1F), std::nullopt);
    host.set(Id::input, "Right");
    EXPECT_EQ(offer_after(0.1F, 0, 88'000), plugin::Input::left);
    host.set(Id::input, "Auto");
    EXPECT_EQ(offer_after(0, 0.1F, 88'000), std::nullopt) << "with no model, both are played";
}

TEST_P(PluginOn, OversamplingTakesOffAliasesAndKeepsTheHarmonics) {
    const Folder folder;
    host.instance.load(Slot::amp, folder.write("a.nam", model_text()));
    host.set(Id::input_gain, 24);
    host.prepare({48'000, 512, 1, 1});
    const auto levels = [&] {
        const auto sound = host.render(tone(2630, 48'000, 14'400, 1), blocks_of(512), true);
        // Each tone fills whole periods, so none leaks.
        const auto power_at = [&](int hz) {
            std::complex<double> sum;
            for (Frames f = 0; f < 4800; ++f) {
                const double turn = 2 * std::numbers::pi * f / 4800;
                sum += double{sound.at(7200 + f)} * std::polar(1.0, hz / 10.0 * turn);
            }
            return std::norm(sum);
        };
        double aliases = 0;
        for (int k = 10; k < 100; ++k) aliases += power_at(2630 * k);
        return std::array{10 * std::log10(power_at(2630)), 10 * std::log10(power_at(3 * 2630)),
                          10 * std::log10(aliases)};
    };
    const auto plain = levels();
    host.set(Id::oversampling, "8x");
    const auto oversampled = levels();
    EXPECT_NEAR(oversampled[0], plain[0], 1);
    EXPECT_NEAR(oversampled[1], plain[1], 1);
    EXPECT_LT(oversampled[2], plain[2] - 25);
    EXPECT_GT(host.instance.latency_frames(), 0);
}

TEST(Plugin, AllIsQuietOnceTheTailHasPassed) {
    const Folder folder;
    for (const bool with_model : {false, true}) {
        Host host;
        if (with_model) load_files(host.instance);
        host.instance.load(Slot::cabinet_a, folder.write("a.wav", wav_bytes(cabinet(1, 9600))));
        host.set(Id::rate, "16 kHz");
        host.set(Id::phase, "Minimum");
        host.prepare({48'000, 512, 1, 1});
        EXPECT_THAT(host.instance.tail_seconds(), testing::AllOf(testing::Gt(0.2), testing::Lt(1)));
        const Frames end = 2000 + std::llround(host.instance.tail_seconds() * 48'000);
        const auto output = host.render(noise(1, 2000).cut(0, end + 1000));
        EXPECT_LT(decibels(peak(output.cut(end, 1000)) / peak(output)), -100);
    }
}

TEST(Plugin, NoChangeClicks) {
    const Folder folder;
    const std::string response = folder.write("a.wav", wav_bytes(Audio<float>{1, 1, -0.5F}));
    const std::vector<std::function<void(Host&)>> changes{
        [](Host& host) { host.set(Id::input_gain, -24); },
        [](Host& host) { host.set(Id::output_gain, -24); },
        [](Host& host) { host.set(Id::mix, 0); },
        [](Host& host) { host.set(Id::bypass, "On"); },
        [](Host& host) { host.set(Id::rate, "8 kHz"); },
        [](Host& host) { host.set(Id::quality, "Best"); },
        [](Host& host) { host.set(Id::phase, "Minimum"); },
        [](Host& host) { host.instance.clear(Slot::cabinet_a); }};
    const auto input = tone(107, 48'000, 24'000);
    for (std::size_t i = 0; i < changes.size(); ++i) {
        Host host, fresh;
        for (Host* each : {&host, &fresh}) {
            each->instance.load(Slot::cabinet_a, response);
            each->set(Id::rate, "32 kHz");
            each->prepare({});
        }
        Audio<float> output = host.play(input.cut(0, 4000));
        const auto timing = [&] {
            return std::pair{host.instance.latency_frames(), host.instance.tail_seconds()};
        };
        const auto before = timing();
        changes[i](host);
        if (i >= 4) {
            ASSERT_TRUE(soon([&] { return timing() != before; })) << i;
            ASSERT_TRUE(host.instance.restore(host.instance.save()));  // It waits for the offer.
        }
        append(output, host.play(input.cut(4000, 20'000)));
        // The tone's own bend is 1e-4, and a step would be some 1e-1.
        EXPECT_LT(sharpest_bend(output.cut(3000, 21'000)), 1e-3) << i;

        changes[i](fresh);
        fresh.prepare({});
        EXPECT_LT(error_db(output.cut(20'000, 4000), fresh.play(input).cut(20'000, 4000)), -110)
            << i;
    }
}

TEST(Plugin, ARestoredStatesGainsNeverMeetTheGearBefore) {
    const Folder folder;
    const auto state_with = [&](float tap, Id id, float value) {
        Host host;
        host.instance.load(Slot::cabinet_a,
                           folder.write("a.wav", wav_bytes(Audio<float>{1, 1, tap})));
        host.set(Id::normalize_response, "Off");
        host.set(id, value);
        return host.instance.save();
    };
    // Each leaves the level as it is.
    const std::string states[] = {state_with(10, Id::output_gain, -20),
                                  state_with(0.1F, Id::input_gain, 20),
                                  state_with(10, Id::normalize_response, 1),
                                  state_with(10, Id::mix, 0), Host{}.instance.save()};
    const Audio<float> level{2, 8'000, 0.5F};
    for (const std::string& from : states) {
        for (const std::string& to : states) {
            Host host;
            ASSERT_TRUE(host.instance.restore(from));
            host.render(level.cut(0, 10));
            for (const std::string& next : {to, states[0], to}) {
                ASSERT_TRUE(host.instance.restore(next));
                EXPECT_LT(error_db(host.play(level.cut(0, 500)), level.cut(0, 500)), -100);
            }
            EXPECT_LT(error_db(host.play(level), level), -100);
            host.set(Id::mix, 0);
            host.set(Id::output_gain, 20);
            EXPECT_NEAR(host.play(level).at(7'999), 5, 1e-5) << "it follows the knobs again";
        }
    }
}

TEST(Plugin, AStateThatCannotBePlayedLeavesTheGainsOfTheGearBefore) {
    const Folder folder;
    Host host, other;
    other.set(Id::rate, "192 kHz");  // a ratio past the limit
    host.instance.load(Slot::cabinet_a,
                       folder.write("a.wav", wav_bytes(Audio<float>{1, 1, 10}, 100)));
    host.set(Id::normalize_response, "Off");
    host.set(Id::output_gain, -20);
    host.prepare({100, 64});
    const Audio<float> level{2, 100, 0.5F};
    host.play(level);
    ASSERT_TRUE(host.instance.restore(other.instance.save()));
    EXPECT_THAT(host.instance.status().trouble, HasSubstr("cannot be played"));
    EXPECT_LT(error_db(host.play(level, blocks_of(64), true), level), -100);
}

TEST(Plugin, TheNewestTroubleIsShown) {
    Host host;
    const auto trouble = [&] { return host.render(noise(2, 1)), host.instance.status().trouble; };
    host.instance.load(Slot::amp, "absent.nam");
    EXPECT_THAT(trouble(), HasSubstr("absent.nam"));
    host.set(Id::backend, "(spare 1)");
    EXPECT_THAT(trouble(), HasSubstr("The CPU is playing instead"));
    host.instance.load(Slot::amp, "gone.nam");
    EXPECT_THAT(trouble(), HasSubstr("gone.nam"));
}

TEST(Plugin, TheRateThatIsShownIsOneThatRuns) {
    const Folder folder;
    Host host;
    const auto shown = [&](const char* rate) {
        host.set(Id::rate, rate);
        host.prepare({});
        return host.instance.status().rate;
    };
    host.instance.load(Slot::amp, folder.write("a.nam", model_text()));
    EXPECT_EQ(shown("192 kHz"), 48'000);
    EXPECT_EQ(shown("16 kHz"), 16'000);
    load_files(host.instance);
    EXPECT_EQ(shown("192 kHz"), 192'000);
}

TEST(Plugin, ANewModelComesInWarm) {
    const Folder folder;
    Host host, first, second;
    host.instance.load(Slot::amp, folder.write("1.nam", model_text(1)));
    first.instance.load(Slot::amp, folder.write("1.nam", model_text(1)));
    second.instance.load(Slot::amp, folder.write("2.nam", model_text(2)));
    const auto input = tone(440, 48'000, 36'000);
    const auto from = first.render(input), to = second.render(input);
    auto output = host.render(input.cut(0, 10'000));
    EXPECT_TRUE(host.instance.step(Slot::amp, true));
    append(output, host.play(input.cut(10'000, 26'000), blocks_of(64), true));
    for (Frames f = 0; f < input.frames(); ++f) {
        // All that may be left over is the last of the new model's offset.
        ASSERT_GE(output.at(f), std::min(from.at(f), to.at(f)) - 0.01) << f;
        ASSERT_LE(output.at(f), std::max(from.at(f), to.at(f)) + 0.01) << f;
    }
    EXPECT_LT(error_db(output.cut(35'000, 1000), to.cut(35'000, 1000)), -100);
}

TEST(Plugin, ABadSampleIsHeardAsSilence) {
    Host host;
    load_files(host.instance);
    host.set(Id::mix, 50);
    auto input = noise(2, 2000);
    input.at(10) = input.at(500, 1) = 0;
    const auto expected = host.render(input);
    for (const float bad : {NAN, INFINITY, 1e29F, 1e6F, 101.0F}) {
        input.at(10) = bad;
        input.at(500, 1) = -bad;
        EXPECT_EQ(host.render(input).samples, expected.samples) << bad;
    }
    host.set(Id::bypass, "On");
    input.at(20) = 100;
    const auto dry = host.render(input);
    EXPECT_EQ(dry.at(10), 0);
    EXPECT_EQ(dry.at(20), 100) << "a hot track is no fault";
}

TEST(Plugin, AResetForgetsAllInput) {
    Host host;
    load_files(host.instance);
    host.set(Id::mix, 50);
    host.prepare({44'100, 64});
    const auto first = host.play(noise(2, 2000));
    on_audio_thread([&] { host.instance.reset(); });
    EXPECT_EQ(host.play(noise(2, 2000)).samples, first.samples);
}

TEST(Plugin, AProjectForAnAbsentBackEndPlaysOnTheCpuAndSaysSo) {
    Host cpu;
    load_files(cpu.instance);
    for (const char* backend : {"cuda", "opencl", "(spare 1)"}) {
        if (has(backend)) continue;
        plugin::State state = plugin::decode(cpu.instance.save());
        state.values[Id::backend] = choice(Id::backend, backend);
        Host host;
        ASSERT_TRUE(host.instance.restore(encode(state)));
        EXPECT_EQ(host.render(noise(2, 1000)).samples, cpu.render(noise(2, 1000)).samples);
        EXPECT_THAT(host.instance.status().trouble, HasSubstr("The CPU is playing instead"));
        EXPECT_EQ(host.instance.save(), encode(state)) << "the project must keep its choice";
    }
}

TEST(Plugin, SettingsThatCannotBePlayedLeaveTheSound) {
    Host host;
    host.set(Id::rate, "192 kHz");
    host.prepare({100, 64});  // a ratio past the limit
    EXPECT_THAT(host.instance.status().trouble, HasSubstr("cannot be played"));
    EXPECT_EQ(host.render(noise(2, 100)).samples, noise(2, 100).samples);
    host.prepare({});
    EXPECT_EQ(host.instance.status().trouble, "");
}

TEST(Plugin, TheScopeReadsATonesLevelAndPitch) {
    Host host;
    host.set(Id::output_gain, -20);
    plugin::Scope& scope = host.instance.scope();
    for (const auto& [tap, level] : {std::pair{&scope.input, -6.02}, {&scope.output, -26.02}}) {
        tap->watch(true);
        host.render(tone(3000, 48'000, 9000));
        EXPECT_NEAR(decibels(tap->take_peak(1)), level, 0.01);
        EXPECT_EQ(tap->take_peak(1), 0);
        plugin::Spectrum spectrum;
        spectrum.update(*tap, 48'000, 0);
        const auto levels = spectrum.decibels();
        const auto top = std::ranges::max_element(levels);
        EXPECT_NEAR(*top, level, 0.1);
        EXPECT_NEAR(top - levels.begin(), spectrum.place_of(3000, 48'000) * (levels.size() - 1),
                    0.5);
        EXPECT_LT(top[20], -100);
        spectrum.update(*tap, 48'000, 5);
        EXPECT_EQ(*top, spectrum.floor_db) << "it must fall when the host stops";
    }
}

TEST(Plugin, TheStatusLineGivesBackEndLatencyLoadAndRescues) {
    EXPECT_EQ(plugin::status_line({.prepared = true,
                                   .backend = Backend::cuda,
                                   .latency_frames = 120,
                                   .load = 0.07,
                                   .rescued_blocks = 1,
                                   .lost_blocks = 2}),
              "CUDA  ·  2.5 ms latency  ·  7% load  ·  1 block rescued, 2 lost");
}

}  // namespace
}  // namespace sincline::test
