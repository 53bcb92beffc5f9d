// What the plugin loads and stores.
#include "plugins/core/state.hpp"

#include "tests/plugin/support.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>

namespace sincline::test {
namespace {

using testing::HasSubstr;

/// The state that tests/fixtures/plugin-v*.state hold.
void set_up(Host& host) {
    load_files(host.instance);
    host.set(Id::rate, "32 kHz");
    host.set(Id::quality, "Fast");
    host.set(Id::phase, "Minimum");
    host.set(Id::backend, "CPU");
    host.set(Id::input_gain, 4.5F);
    host.set(Id::output_gain, -3);
    host.set(Id::mix, 80);
    host.set(Id::model_size, 40);
    host.set(Id::normalize, "On");
    host.set(Id::normalize_response, "On");
    host.set(Id::input, "Right");
    host.set(Id::oversampling, "2x");
    host.instance.editor_width = 1200;
}

std::string fixture(const std::string& name = "v3") {
    std::ifstream file{SINCLINE_SOURCE_DIR "/tests/fixtures/plugin-" + name + ".state",
                       std::ios::binary};
    return {std::istreambuf_iterator<char>{file}, {}};
}

/// A normalized response, as version 1 stored it.
std::string version_1(const std::string& path, const plugin::ResponseFile& response) {
    const auto bytes = [](auto value) {
        return std::string{reinterpret_cast<const char*>(&value), sizeof value};
    };
    const auto record = [&](const std::string& name, const std::string& value) {
        return bytes(static_cast<std::uint32_t>(name.size())) + name +
               bytes(std::uint64_t{value.size()}) + value;
    };
    std::string taps;
    for (const float tap : response.taps) taps += bytes(tap);
    const std::string body =
        record("normalize_response", bytes(1.0F)) + record("response.path", path) +
        record("response.rate", bytes(response.rate)) +
        record("response.channels", bytes(response.channels)) + record("response.taps", taps);
    const std::string state = "SINCLINE" + bytes(1U) + bytes(std::uint64_t{body.size()}) + body;
    std::uint32_t crc = ~0U;
    for (const unsigned char byte : state) {
        crc ^= byte;
        for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xEDB88320;
    }
    return state + bytes(~crc);
}

std::string title(Host& host, Slot slot) {
    return label_of(host.instance.state(), slot).title;
}

TEST(PluginState, RestoresTheSoundOnceTheFilesAreGone) {
    Host first;
    set_up(first);
    ASSERT_FALSE(std::filesystem::exists(first.instance.status().sound.files.path(Slot::amp)));
    const auto sound = first.render(noise(2, 3000));
    for (const std::string& state : {first.instance.save(), fixture(), fixture() + "padding"}) {
        Host second;
        second.prepare({});
        ASSERT_TRUE(second.instance.restore(state));
        EXPECT_EQ(second.instance.latency_frames(), first.instance.latency_frames());
        EXPECT_EQ(second.render(noise(2, 3000)).samples, sound.samples);
        EXPECT_EQ(second.instance.parameters().all(), first.instance.parameters().all());
        EXPECT_EQ(second.instance.editor_width, 1200);
        EXPECT_EQ(title(second, Slot::amp), "Crunch");
        EXPECT_EQ(title(second, Slot::cabinet_a), "Cab");
    }
}

TEST(PluginState, AnEarlierProjectStaysStereoAndKeepsItsStatedLoudness) {
    // Its model states 6 dB over the mark, and is mixed in at 80%.
    Host parts;
    set_up(parts);
    parts.set(Id::input, "Stereo");
    parts.set(Id::oversampling, "Off");
    const plugin::Values values = parts.instance.parameters().all();
    parts.set(Id::normalize, "Off");
    const auto part = [&](float mix) {
        parts.set(Id::mix, mix);
        return parts.render(noise(2, 3000));
    };
    Audio<float> expected = part(0);
    std::ranges::transform(
        expected.samples, part(100).samples, expected.samples.begin(), [](float dry, float wet) {
            return static_cast<float>(0.2 * dry + 0.8 * std::pow(10, -6.0 / 20) * wet);
        });
    for (const char* version : {"v1", "v2"}) {
        Host opened, saved_again;
        ASSERT_TRUE(opened.instance.restore(fixture(version)));
        ASSERT_TRUE(saved_again.instance.restore(opened.instance.save()));
        for (Host* each : {&opened, &saved_again}) {
            EXPECT_LT(error_db(each->render(noise(2, 3000)), expected), -120) << version;
            EXPECT_EQ(each->instance.parameters().all(), values);
            EXPECT_EQ(each->instance.editor_width, 1200);
            EXPECT_EQ(title(*each, Slot::amp), "Crunch");
            EXPECT_EQ(title(*each, Slot::cabinet_a), "Cab");
        }
    }
}

TEST(PluginState, AnEmptyOneEmptiesTheSlots) {
    Host host;
    set_up(host);
    ASSERT_TRUE(host.instance.restore(Host{}.instance.save()));
    EXPECT_EQ(host.render(noise(2, 100)).samples, noise(2, 100).samples);
}

TEST(PluginState, DamageIsRefusedAndLeavesTheSound) {
    Host host;
    host.set(Id::rate, "8 kHz");
    const auto sound = host.render(noise(2, 1000));
    const std::string good = fixture(), before = host.instance.save();
    ASSERT_GT(good.size(), 1000U);
    for (std::size_t at = 0; at < good.size(); at += at < 40 ? 1 : 13) {
        std::string flipped = good;
        flipped[at] ^= 1 << at % 8;
        ASSERT_FALSE(host.instance.restore(flipped)) << at;
        ASSERT_FALSE(host.instance.restore(good.substr(0, at))) << at;
    }
    EXPECT_EQ(host.instance.status().trouble, "The saved state was not loaded: it is damaged");

    std::string later = good;
    later[8] = plugin::state_version + 1;
    EXPECT_FALSE(host.instance.restore(later));
    EXPECT_THAT(host.instance.status().trouble, HasSubstr("a later release"));
    EXPECT_EQ(host.instance.save(), before);
    EXPECT_EQ(host.render(noise(2, 1000)).samples, sound.samples);
}

TEST(PluginState, AProjectThatIsRefusedIsKeptUntilSomethingIsLoaded) {
    std::string later = fixture(), flipped = fixture(), nameless = fixture();
    later[8] = plugin::state_version + 1;
    flipped[500] ^= 1;
    nameless[0] ^= 1;
    for (const std::string& refused : {later, flipped, nameless, fixture().substr(0, 900)}) {
        for (const bool by_preset : {false, true}) {
            Host host;
            host.render(noise(2, 0));
            host.set(Id::rate, "16 kHz");  // Some hosts restore the parameters first.
            EXPECT_FALSE(host.instance.restore(refused));
            EXPECT_THAT(host.instance.status().trouble, HasSubstr("The project keeps it"));
            host.set(Id::mix, 50);
            host.render(noise(2, 100));
            EXPECT_FALSE(host.instance.load(Slot::amp, "absent.nam"));
            EXPECT_FALSE(host.instance.restore(""));
            EXPECT_EQ(host.instance.save(), refused);
            by_preset ? void(host.instance.restore(fixture())) : load_files(host.instance);
            EXPECT_NE(plugin::decode(host.instance.save()).files.model(Slot::amp), nullptr);
        }
    }
}

TEST(PluginState, ABadPresetDoesNotReplaceTheRig) {
    Host host;
    load_files(host.instance);
    const std::string before = host.instance.save();
    EXPECT_FALSE(host.instance.restore(fixture().substr(0, 900)));
    EXPECT_EQ(host.instance.save(), before);
}

TEST(PluginState, AProjectKeepsItsGainPast60Decibels) {
    const Folder folder;
    Host fresh, old, again;
    const Audio<float> one{2, 1, 1};
    fresh.instance.load(Slot::cabinet_a,
                        folder.write("a.wav", wav_bytes(Audio<float>{1, 1, 1e4F})));
    EXPECT_NEAR(fresh.render(one).at(0), 1, 1e-5);

    const plugin::State state = fresh.instance.state();
    ASSERT_TRUE(old.instance.restore(version_1("a.wav", *state.files.response(Slot::cabinet_a))));
    EXPECT_NEAR(old.render(one).at(0), 10, 1e-4);
    ASSERT_TRUE(again.instance.restore(old.instance.save()));
    EXPECT_NEAR(again.render(one).at(0), 10, 1e-4);
}

TEST(PluginState, ItHoldsNoFolderAndTheArrowsStillWork) {
    const Folder first, second, third;
    // Each folder has an "a.wav" of its own.
    std::vector<std::string> states;
    for (const Folder* folder : {&first, &second, &third}) {
        const std::string number = std::to_string(states.size());
        Host host;
        host.instance.load(Slot::amp, folder->write("a.nam", model_text(states.size())));
        host.instance.load(Slot::cabinet_a,
                           folder->write("a.wav", wav_bytes(cabinet(1, 9 + states.size()))));
        folder->write(number + ".nam", model_text());
        folder->write(number + ".wav", wav_bytes(cabinet()));
        states.push_back(host.instance.save());
        const std::string name = std::filesystem::path{folder->path()}.filename();
        EXPECT_THAT(states.back(), testing::Not(HasSubstr(name)));
    }
    for (std::size_t i = 0; i < states.size(); ++i) {
        Host host;
        ASSERT_TRUE(host.instance.restore(states[i]));
        for (const Slot slot : {Slot::amp, Slot::cabinet_a}) {
            EXPECT_TRUE(host.instance.step(slot, true));
            EXPECT_EQ(title(host, slot), std::to_string(i));
        }
    }

    Host elsewhere;
    ASSERT_TRUE(elsewhere.instance.restore(fixture()));
    EXPECT_FALSE(elsewhere.instance.step(Slot::amp, true));
    EXPECT_THAT(elsewhere.instance.status().trouble, HasSubstr("its folder is not known"));
}

TEST(PluginState, TheFoldersOfVersion1MoveToTheSettings) {
    const Folder folder;
    const std::string path = folder.write("a.wav", wav_bytes(cabinet()));
    folder.write("b.wav", wav_bytes(cabinet()));
    Host old, again;
    ASSERT_TRUE(old.instance.restore(version_1(path, *plugin::read_response(path))));
    EXPECT_THAT(old.instance.save(), testing::Not(HasSubstr(folder.path())));
    ASSERT_TRUE(again.instance.restore(old.instance.save()));
    EXPECT_TRUE(again.instance.step(Slot::cabinet_a, true));
    EXPECT_EQ(title(again, Slot::cabinet_a), "b");
}

TEST(PluginState, SettingsThatCannotBeWrittenStopNothing) {
    const Folder folder;
    // NOLINTNEXTLINE(concurrency-mt-unsafe)
    setenv("XDG_CONFIG_HOME", folder.write("no folder", "").c_str(), 1);
    Host host;
    folder.write("b.nam", model_text());
    EXPECT_TRUE(host.instance.load(Slot::amp, folder.write("a.nam", model_text())));
    EXPECT_TRUE(host.instance.step(Slot::amp, true));
}

/// Hosts keep automation by key, and as a share of the range.
TEST(PluginState, ParametersKeepTheirMeaning) {
    std::string table;
    for (const auto& spec : plugin::parameter_specs()) {
        EXPECT_EQ(&plugin::spec_of(spec.id), &spec);
        table += spec.key + (" " + spec.text(spec.least)) + ".." + spec.text(spec.most) + " " +
                 spec.text(spec.initial) + " " + std::to_string(spec.choices.size()) + "\n";
        EXPECT_EQ(spec.legal(NAN), spec.initial);
        EXPECT_EQ(spec.legal(1e9F), spec.most);
        EXPECT_EQ(spec.parse(spec.text(spec.least)), spec.least);
    }
    EXPECT_EQ(table,
              "rate Auto..192 kHz Auto 12\nquality Fast..Best High 3\n"
              "phase Linear..Minimum Linear 2\nbackend Auto..(spare 2) Auto 6\n"
              "input_gain -24.0..+24.0 0.0 0\noutput_gain -36.0..+36.0 0.0 0\nmix 0..100 100 0\n"
              "bypass Off..On Off 2\nmodel_size 0..100 100 0\nnormalize Off..On On 2\n"
              "normalize_response Off..On On 2\ninput Auto..Stereo Auto 4\noversampling Off..16x "
              "Off 5\ngate Off..On Off 2\ngate_threshold -90.0..-20.0 -60.0 0\n"
              "gate_release 10..500 100 0\npedal Off..On On 2\npedal_level -24.0..+24.0 0.0 0\n"
              "amp Off..On On 2\nbass -12.0..+12.0 0.0 0\nmid -12.0..+12.0 0.0 0\n"
              "treble -12.0..+12.0 0.0 0\ncabinet_a Off..On On 2\n"
              "cabinet_a_level -24.0..+24.0 0.0 0\ncabinet_a_pan -100..+100 0 0\n"
              "cabinet_a_invert Off..On Off 2\ncabinet_b Off..On On 2\n"
              "cabinet_b_level -24.0..+24.0 0.0 0\ncabinet_b_pan -100..+100 0 0\n"
              "cabinet_b_invert Off..On Off 2\nroom Off..On On 2\nroom_mix 0..100 20 0\n"
              "calibrate Off..On Off 2\ninterface_level -12.0..+36.0 +12.0 0\n"
              "tuner Off..On Off 2\ntuner_mute Off..On On 2\ntuner_reference 415..465 440 0\n");
    for (int i = 1; i < 12; ++i) {
        EXPECT_EQ(plugin::kilohertz(plugin::rate_of_choice(i)),
                  plugin::spec_of(Id::rate).choices[i]);
    }
    EXPECT_EQ(plugin::spec_of(Id::input_gain).parse(" -4,5 dB"), -4.5F);
    EXPECT_EQ(plugin::spec_of(Id::input_gain).parse("loud"), std::nullopt);
}

TEST(PluginFiles, ABadOneIsNamedAndLeavesTheSound) {
    const Folder folder;
    const std::string good = folder.write("good", "");
    ASSERT_EQ(mkfifo((good + ".pipe").c_str(), 0600), 0);
    Host host;
    load_files(host.instance);
    const std::string before = host.instance.save();
    const auto refusal = [&](Slot slot, const std::string& path) {
        EXPECT_FALSE(host.instance.load(slot, path));
        EXPECT_EQ(host.instance.save(), before);
        const std::string trouble = host.instance.status().trouble;
        EXPECT_THAT(trouble, testing::Not(HasSubstr(good.substr(0, good.size() - 4))));
        return trouble;
    };
    const auto wav = [&](const Audio<float>& taps, int rate = 48'000) {
        return refusal(Slot::cabinet_a, folder.write("a.wav", wav_bytes(taps, rate)));
    };
    EXPECT_EQ(refusal(Slot::cabinet_a, good), "good was not loaded: it is empty");
    EXPECT_THAT(refusal(Slot::cabinet_a, folder.write("a.txt", model_text())),
                HasSubstr("not audio"));
    EXPECT_THAT(wav(cabinet(3)), HasSubstr("it has 3 channels"));
    EXPECT_THAT(wav(cabinet(1, 6001), 100), HasSubstr("60 s long at most"));
    EXPECT_THAT(wav(Audio<float>{1, 4, NAN}), HasSubstr("not finite"));
    EXPECT_THAT(wav(cabinet(1, 0)), HasSubstr("empty"));
    EXPECT_THAT(refusal(Slot::amp, folder.write("\xFF\n.nam", "{")),
                testing::StartsWith("\\xff\\x0a.nam was not loaded: "));
    for (const Slot slot : {Slot::amp, Slot::cabinet_a}) {
        EXPECT_THAT(refusal(slot, good + ".gone"), HasSubstr("No such file"));
        EXPECT_THAT(refusal(slot, good + ".pipe"), HasSubstr("it is not a file"));
    }
    load_files(host.instance);
    EXPECT_EQ(host.instance.status().trouble, "");
}

TEST(PluginFiles, OtherTypesThanWavLoad) {
    const Folder folder;
    Host host;
    // Sun audio: 16 bits, 48 kHz, mono, and one tap of a half.
    const std::string au{".snd\0\0\0\x18\0\0\0\2\0\0\0\3\0\0\xBB\x80\0\0\0\1\x40\0", 26};
    ASSERT_TRUE(host.instance.load(Slot::cabinet_a, folder.write("a.au", au)));
    host.set(Id::normalize_response, "Off");
    EXPECT_EQ(host.render(Audio<float>{2, 1, 1}).at(0), 0.5F);
}

TEST(PluginFiles, SteppingGoesRoundTheFolderInOrderAndPastABadFile) {
    const Folder folder;
    Host host;
    EXPECT_FALSE(host.instance.step(Slot::amp, true));
    host.instance.load(Slot::amp, folder.write("amp 2.nam", model_text()));
    EXPECT_FALSE(host.instance.step(Slot::amp, true));
    EXPECT_THAT(host.instance.status().trouble, HasSubstr("holds no other"));

    for (const char* name : {"Amp 10.NAM", "Bäss.nam", "._amp 3.nam", "amp 4.wav"}) {
        folder.write(name, "\xEF\xBB\xBF" + model_text());
    }
    folder.write("Amp 11.nam", "broken");
    const auto step = [&](bool forward) {
        return host.instance.step(Slot::amp, forward) ? title(host, Slot::amp) : "refused";
    };
    for (const char* next : {"Amp 10", "refused", "Bäss", "amp 2"}) EXPECT_EQ(step(true), next);
    for (const char* next : {"Bäss", "refused", "Amp 10", "amp 2"}) EXPECT_EQ(step(false), next);

    load_files(host.instance);
    EXPECT_EQ(step(true), "refused");
    EXPECT_THAT(host.instance.status().trouble, HasSubstr("its folder is not there"));
}

}  // namespace
}  // namespace sincline::test
