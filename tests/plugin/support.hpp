// Files for the plugin to load, and a host to play it.
#pragma once

#include "plugins/core/instance.hpp"
#include "tests/support/play.hpp"

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

namespace sincline::test {

using plugin::Id;
using plugin::Slot;

/// A small WaveNet that distorts and puts out an offset.
inline std::string model_text(int seed = 1) {
    std::string weights;
    for (int i = 0; i < 237; ++i)
        weights += std::to_string((i * i * 37 + seed) % 101 - 50) + "e-2,";
    return R"({"version": "0.5.4", "architecture": "WaveNet", "sample_rate": 48000,
        "metadata": {"loudness": -12}, "config": {"head": null, "head_scale": 0.5, "layers": [
        {"input_size": 1, "condition_size": 1, "head_size": 1, "channels": 4, "kernel_size": 3,
         "dilations": [1, 8, 64], "activation": "Tanh", "gated": false, "head_bias": true}]},
        "weights": [)" +
           weights + "0.5]}";
}

/// The same, with these members in its metadata.
inline std::string model_text_with(const std::string& metadata, int seed = 1) {
    std::string text = model_text(seed);
    return text.insert(text.find("\"loudness\""), metadata + ",");
}

/// Model 2 below half size, and model 1 from there.
inline std::string sized_model_text() {
    return R"({"version": "0.7.0", "architecture": "SlimmableContainer", "sample_rate": 48000,
        "weights": [], "config": {"submodels": [{"max_value": 0.5, "model": )" +
           model_text(2) + R"(}, {"max_value": 1, "model": )" + model_text(1) + "}]}}";
}

inline Audio<float> cabinet(int channels = 1, Frames frames = 300) {
    Audio<float> taps{channels, frames};
    for (int i = 0; i < channels * frames; ++i)
        taps.samples[i] = (i * i * 29 % 83 - 41) / (8.0F * i + 64);
    return taps;
}

inline std::string wav_bytes(const Audio<float>& audio, int rate = 48'000) {
    const auto field = [](std::uint32_t value, std::size_t size = 4) {
        return std::string{reinterpret_cast<const char*>(&value), size};
    };
    const std::string data{reinterpret_cast<const char*>(audio.samples.data()),
                           4 * audio.samples.size()};
    return "RIFF" + field(36 + data.size()) + "WAVEfmt " + field(16) + field(3, 2) +
           field(audio.channels, 2) + field(rate) + field(4 * rate * audio.channels) +
           field(4 * audio.channels, 2) + field(32, 2) + "data" + field(data.size()) + data;
}

class Folder {
public:
    Folder() {
        path_ = std::filesystem::temp_directory_path() / "sincline-XXXXXX";
        EXPECT_NE(mkdtemp(path_.data()), nullptr);
    }
    ~Folder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;

    std::string write(const std::string& name, const std::string& bytes) const {
        std::string path = path_ + "/" + name;
        std::ofstream{path, std::ios::binary} << bytes;
        return path;
    }

    [[nodiscard]] const std::string& path() const noexcept { return path_; }

private:
    std::string path_;
};

/// Gives each test settings of its own, in place of the user's.
class OwnSettings final : public testing::EmptyTestEventListener {
    void OnTestStart(const testing::TestInfo&) override {
        // NOLINTNEXTLINE(concurrency-mt-unsafe)
        setenv("XDG_CONFIG_HOME", folder_.emplace().path().c_str(), 1);
    }
    void OnTestEnd(const testing::TestInfo&) override { folder_.reset(); }

    std::optional<Folder> folder_;
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
inline const bool has_own_settings =
    (testing::UnitTest::GetInstance()->listeners().Append(new OwnSettings), true);

inline void load_files(plugin::Instance& instance) {
    const Folder folder;
    EXPECT_TRUE(instance.load(Slot::amp, folder.write("Crunch.nam", model_text())));
    EXPECT_TRUE(
        instance.load(Slot::cabinet_a, folder.write("Cab.wav", wav_bytes(cabinet(2), 44'100))));
}

inline float choice(Id id, std::string_view text) {
    return plugin::spec_of(id).parse(text).value_or(NAN);
}

/// For what another thread does. Only a failure takes long.
template <class Condition>
bool soon(Condition condition) {
    for (int tries = 0; tries < 30'000 && !condition(); ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    return condition();
}

class Host {
public:
    void prepare(const plugin::Format& format) { instance.prepare(format_ = format); }

    void set(Id id, float value) { instance.parameters().set(id, value); }
    void set(Id id, std::string_view text) { set(id, choice(id, text)); }

    void load(Slot slot, const std::string& model) {
        EXPECT_TRUE(instance.load(slot, folder_.write("a.nam", model)));
    }
    void load(Slot slot, const Audio<float>& taps, int rate = 48'000) {
        EXPECT_TRUE(instance.load(slot, folder_.write("a.wav", wav_bytes(taps, rate))));
    }

    /// What comes out while `input` goes in.
    Audio<float> play(const Audio<float>& input, const Blocks& blocks = blocks_of(64),
                      bool offline = false) {
        const Frames length = input.frames();
        // An output with no input holds whatever the host left there.
        std::vector<float> samples(2 * length, 7);
        for (int c = 0; c < input.channels; ++c) {
            std::ranges::copy(input.channel(c).samples, samples.begin() + c * length);
        }
        for (Frames at = 0; at < length;) {
            const Frames frames = std::min(blocks(), length - at);
            float* planes[] = {&samples[at], format_.outputs > 1 ? &samples[length + at] : nullptr};
            const auto call = [&] { instance.process(planes, frames, {offline}); };
            offline ? call() : on_audio_thread(call);
            at += frames;
        }
        Audio<float> output{format_.outputs, length};
        for (int c = 0; c < output.channels; ++c) {
            for (Frames f = 0; f < length; ++f) output.at(f, c) = samples[c * length + f];
        }
        return output;
    }

    /// From a new stream, without the latency that the plugin reports.
    Audio<float> render(const Audio<float>& input, const Blocks& blocks = blocks_of(64),
                        bool offline = false) {
        prepare(format_);
        const Frames latency = instance.latency_frames();
        return play(input.cut(0, input.frames() + latency), blocks, offline)
            .cut(latency, input.frames());
    }

    plugin::Instance instance{[] {}};

private:
    plugin::Format format_;
    Folder folder_;
};

/// A file in each slot, and no control where it began.
inline void set_up_rig(Host& host) {
    host.load(Slot::pedal, model_text_with(R"("input_level_dbu": 9, "output_level_dbu": 4)", 2));
    host.load(Slot::amp, model_text(1));
    host.load(Slot::cabinet_a, cabinet(1), 44'100);
    host.load(Slot::cabinet_b, cabinet(2, 200));
    host.load(Slot::room, cabinet(4, 700));
    for (const auto& [id, value] :
         std::initializer_list<std::pair<Id, float>>{{Id::input_gain, 3},
                                                     {Id::output_gain, -4},
                                                     {Id::mix, 90},
                                                     {Id::gate, 1},
                                                     {Id::gate_threshold, -45},
                                                     {Id::gate_release, 60},
                                                     {Id::pedal_level, 5},
                                                     {Id::bass, 2},
                                                     {Id::mid, -6},
                                                     {Id::treble, 4},
                                                     {Id::cabinet_a_level, -1},
                                                     {Id::cabinet_a_pan, -30},
                                                     {Id::cabinet_b_level, 2},
                                                     {Id::cabinet_b_pan, 70},
                                                     {Id::cabinet_b_invert, 1},
                                                     {Id::room_mix, 35},
                                                     {Id::calibrate, 1}}) {
        host.set(id, value);
    }
}

inline bool has(const std::string& backend) {
    return std::ranges::any_of(list_devices(), [&](const DeviceInfo& device) {
        return name(device.backend) == backend && device.available;
    });
}

inline Audio<float> tone(double hz, double rate, Frames frames, int channels = 2) {
    return tones<float>(std::vector(channels, hz / rate), frames, 0.5);
}

inline float peak(const Audio<float>& audio) {
    float most = 0;
    for (const float sample : audio.samples) most = std::max(most, std::abs(sample));
    return most;
}

/// A click shows in the second difference.
inline float sharpest_bend(const Audio<float>& audio) {
    float most = 0;
    for (Frames f = 2; f < audio.frames(); ++f) {
        most = std::max(most, std::abs(audio.at(f) - 2 * audio.at(f - 1) + audio.at(f - 2)));
    }
    return most;
}

inline void append(Audio<float>& audio, const Audio<float>& more) {
    audio.samples.insert(audio.samples.end(), more.samples.begin(), more.samples.end());
}

class PluginOn : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override {
        if (!has(GetParam())) GTEST_SKIP() << "no " << GetParam() << " device is available";
        host.set(Id::backend, GetParam());
    }

    Host host;
};

}  // namespace sincline::test
