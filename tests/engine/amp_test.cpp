// The amp kernels of every back end, against the reference player and the format's formulas.
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "engine/core/access.hpp"
#include "tests/support/amp_models.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/emulated_warp.hpp"
#include "tests/support/play_amp.hpp"
#include "tests/support/random_amp.hpp"

namespace sincline::test {
namespace {

namespace fs = std::filesystem;
using namespace nam;

class Amp : public OnTarget {
protected:
    [[nodiscard]] static bool runs(const AmpModel& model) {
        return model.unsupported_on(GetParam().backend) == nullptr;
    }

    static Audio<float> run(const AmpModel& model, const Audio<float>& input,
                            const std::vector<Frames>& blocks = {64}) {
        return play(model, input, blocks, GetParam().backend);
    }

    static Audio<float> run(const string& json, const Audio<float>& input) {
        return run(AmpModel::parse(json), input);
    }
};

INSTANTIATE_TEST_SUITE_P(On, Amp, testing::ValuesIn(kernel_targets()),
                         testing::PrintToStringParamName());

fs::path shared_data() {
    const char* folder = std::getenv("SINCLINE_SHARED");  // NOLINT(concurrency-mt-unsafe)
    return (folder ? fs::path{folder} : fs::path{SINCLINE_SOURCE_DIR} / ".." / "shared") / "data";
}

/// The references are all mono float32.
Audio<float> read_wav(const fs::path& path) {
    string bytes(fs::file_size(path), 0);
    std::ifstream{path, std::ios::binary}.read(bytes.data(), std::ssize(bytes));
    const std::size_t first = bytes.find("data") + 8;
    Audio<float> audio{1, static_cast<Frames>((bytes.size() - first) / sizeof(float))};
    std::memcpy(audio.samples.data(), &bytes[first], audio.samples.size() * sizeof(float));
    return audio;
}

TEST_P(Amp, ExampleModelsOfTheNewerFormsPlay) {
    const fs::path folder = shared_data() / "amps_newer", older = shared_data() / "nam_synthetic";
    if (!fs::exists(folder)) GTEST_SKIP() << "no models in " << folder;
    const Audio<float> input = read_wav(older / "input.wav").cut(0, 4'000);
    for (const auto& [model, expected] :
         {std::pair{"sequential.nam", folder / "sequential.ref.wav"},
          {"unknown_rate.nam", older / "linear_short.ref.wav"}}) {
        const auto output = play(AmpModel::load(folder / model), input, {100}, GetParam().backend);
        EXPECT_LT(error_db(output, read_wav(expected).cut(0, 4'000)), -100) << model;
    }
}

TEST_P(Amp, ExampleModelsMatchTheReferencePlayerAtAnyBlockSize) {
    if (!fs::exists(shared_data() / "nam")) GTEST_SKIP() << "no models in " << shared_data();
    // Other instruction sets get less, though still more than any receptive field.
    const bool thorough =
        GetParam().backend != Backend::cpu || GetParam().name == kernel_targets().front().name;
    const Frames most = thorough ? 96'000 : 8000;
    int references = 0;
    for (const char* name : {"nam", "nam_synthetic"}) {
        const fs::path folder = shared_data() / name;
        Audio<float> input = read_wav(folder / "input.wav");
        input = input.cut(0, std::min(most, input.frames()));
        for (const auto& entry : fs::directory_iterator{folder}) {
            const fs::path& file = entry.path();
            if (!file.string().ends_with(".ref.wav")) continue;
            ++references;
            const string stem = file.filename().string();
            SCOPED_TRACE(stem);
            const std::size_t dot = stem.find('.');
            const double size = stem[dot + 1] == 's' ? std::stod(stem.substr(dot + 5)) : 1;
            const AmpModel amp =
                AmpModel::load(folder / (stem.substr(0, dot) + ".nam")).at_size(size);
            if (!runs(amp)) {
                EXPECT_EQ(amp.receptive_frames(), 0) << "only an LSTM may be left to the CPU";
                continue;
            }
            const auto output = run(amp, input, {4096, 1, 64, 2, 1000, 7, 63, 65, 128, 33});
            const double error = error_db(output, read_wav(file).cut(0, input.frames()));
            EXPECT_LT(error, -90);
            RecordProperty(stem, std::to_string(error));
            for (const Frames block : {1, 64, 4096}) {
                const Frames frames = block == 1 ? 700 : 4500;
                EXPECT_TRUE(
                    same_bits(run(amp, input.cut(0, frames), {block}), output.cut(0, frames)))
                    << block;
            }
        }
    }
    EXPECT_GE(references, 19);
}

struct Case {
    string json;
    Audio<float> input;
    Audio<double> expected;
};

/// `make` gives a model, and its output for the input after so much silence.
template <class Make>
Case case_of(const Audio<float>& input, Frames silence, Make make) {
    const Frames frames = input.frames();
    Signals x(input.channels, std::vector<double>(silence));
    for (Frames t = 0; t < frames; ++t) {
        for (int c = 0; c < input.channels; ++c) x[c].push_back(input.at(t, c));
    }
    const auto [json, y] = make(x);
    Audio<double> expected{static_cast<int>(y.size()), frames};
    for (Frames t = 0; t < frames; ++t) {
        for (int c = 0; c < expected.channels; ++c) expected.at(t, c) = y[c][silence + t];
    }
    return {json, input, expected};
}

Case random_case(unsigned seed) {
    const bool recurrent = seed % 8 == 0;
    // Just what the format gives an LSTM, and more than any of these receptive fields.
    const Frames silence = recurrent ? AmpMaker::rate / 2 : 1800;
    const bool broad = seed >= 52;  // plain and mono, to reach each shape of fused layer
    const auto input = noise(broad ? 1 : 1 + static_cast<int>(seed % 3), 600, seed);
    AmpMaker maker{seed, broad ? 36 : 9};
    return case_of(input, silence, [&](const Signals& x) {
        return recurrent       ? maker.lstm(x)
               : seed % 8 == 1 ? maker.linear(x)
               : seed % 8 == 2 ? maker.convnet(x)
                               : maker.wavenet(x);
    });
}

const std::vector<Case>& random_cases() {
    static std::vector<Case> cases;
    while (cases.size() < 64) cases.push_back(random_case(cases.size()));
    return cases;
}

TEST_P(Amp, RandomModelsMatchTheFormatsFormulas) {
    for (const auto& [json, input, expected] : random_cases()) {
        SCOPED_TRACE(json.substr(0, 2000));
        const AmpModel amp = AmpModel::parse(json);
        if (amp.receptive_frames() == 0 && !runs(amp)) continue;
        const auto output = run(amp, input);
        // Float's rounding, through up to twelve layers.
        EXPECT_LT(error_db(output, expected), -105);
        EXPECT_TRUE(same_bits(output, run(amp, input, {1, 63, 5, 64, 17, 130, 64})));
    }
}

TEST_P(Amp, LstmsOfEveryLayoutMatchTheFormatsFormulas) {
    if (GetParam().backend != Backend::cpu) GTEST_SKIP() << "only the CPU runs them";
    // Every count of gate vectors at each width, in pairs and alone, and then several passes.
    static const std::vector<Case> cases = [] {
        std::vector<Case> made;
        for (const int cells : {1, 2, 4, 5, 8, 10, 12, 16, 17, 20, 24, 32, 35, 40, 47, 53}) {
            const auto seed = static_cast<unsigned>(cells);
            AmpMaker maker{seed, 9};
            made.push_back(case_of(
                noise(1 + cells % 2, 300, seed), AmpMaker::rate / 2,
                [&](const Signals& x) { return maker.lstm(x, cells <= 24 ? 3 : 2, cells); }));
        }
        return made;
    }();
    for (const auto& [json, input, expected] : cases) {
        SCOPED_TRACE(json.substr(0, 200));
        const AmpModel amp = AmpModel::parse(json);
        const auto output = run(amp, input);
        EXPECT_LT(error_db(output, expected), -120);  // float's rounding
        EXPECT_TRUE(same_bits(output, run(amp, input, {1, 63, 5, 2, 64, 17, 130})));
        if (input.channels > 1 || output.channels > 1) continue;
        // Two of them run side by side, and the third alone.
        const auto several = noise(3, 300);
        const auto together = run(amp, several, {1, 63, 5, 2, 64, 17, 130});
        for (int c = 0; c < several.channels; ++c)
            EXPECT_TRUE(same_bits(together.channel(c), run(amp, several.channel(c)))) << c;
    }
}

TEST_P(Amp, TanhIsAccurateAtEveryLevel) {
    const string json =
        model("ConvNet", R"("channels":1,"dilations":[1],"batchnorm":false,"activation":"Tanh")",
              "0,1,0,1,0");
    Audio<float> input{1, 100'000};
    for (Frames t = 0; t < input.frames(); ++t) {
        input.at(t) = std::exp(static_cast<float>(t - 80'000) / 4000) * (t % 2 == 0 ? 1.0F : -1.0F);
    }
    input.at(0) = 1e30F;
    const auto output = run(json, input);
    double worst = 0;
    for (Frames t = 0; t < input.frames(); ++t) {
        worst = std::max(worst, std::abs(output.at(t) / std::tanh(double{input.at(t)}) - 1));
    }
    // On a GPU the products on either side have 22 bits.
    EXPECT_LT(worst, GetParam().backend == Backend::cpu ? 5e-7 : 1.5e-6);
}

TEST_P(Amp, StartsSettled) {
    for (const string& json : {wavenet(), standard(), lstm()}) {
        if (!runs(AmpModel::parse(json))) continue;
        const auto quiet = run(json, Audio<float>{1, 5000});
        EXPECT_NE(quiet.at(0), 0);
        EXPECT_LT(error_db(quiet, Audio<float>{1, 5000, quiet.at(4999)}), -120);
    }
}

TEST_P(Amp, StaysFiniteAndRecoversAfterABadSample) {
    const string steep = with(with(wavenet(), "Tanh", "SiLU"), "[0.5,", "[8e9,");
    for (const string& json : {wavenet(), steep, lstm(), with(lstm(), "[0.5,", "[8e9,")}) {
        const AmpModel amp = AmpModel::parse(json);
        if (!runs(amp)) continue;
        auto input = noise(1, 2000);
        input.at(100) = 0;
        const auto clean = run(amp, input);
        for (const float bad : {std::nanf(""), -HUGE_VALF, 1e30F}) {
            input.at(100) = bad;
            const auto output = run(amp, input);
            EXPECT_TRUE(all_finite(output));
            EXPECT_LT(error_db(output.cut(1000, 1000), clean.cut(1000, 1000)), -120);
            EXPECT_EQ(same_bits(output, clean), !std::isfinite(bad));
        }
    }
}

TEST_P(Amp, TheReceptiveFieldRebuildsTheState) {
    const AmpModel amp = AmpModel::parse(wavenet());
    ASSERT_EQ(amp.receptive_frames(), 183);
    const auto input = noise(1, 1000);
    const auto whole = run(amp, input).cut(500, 500);
    EXPECT_TRUE(same_bits(run(amp, input.cut(500 - 182, 682)).cut(182, 500), whole));
    EXPECT_FALSE(same_bits(run(amp, input.cut(500 - 181, 681)).cut(181, 500), whole));
}

TEST_P(Amp, EachChannelHasAnInstanceOfItsOwn) {
    const AmpModel amp = AmpModel::parse(wavenet());
    const auto input = noise(5, 400);
    const auto output = run(amp, input);
    for (int c = 0; c < input.channels; ++c)
        EXPECT_TRUE(same_bits(output.channel(c), run(amp, input.channel(c))));
}

/// So that a machine with no GPU sees the GPU's kernel break.
TEST(EmulatedWarp, MatchesTheFormatsFormulas) {
    if (!can_emulate_warps) GTEST_SKIP() << "this build cannot switch among the lanes' stacks";
    for (const auto& [json, input, expected] : random_cases()) {
        const AmpModel amp = AmpModel::parse(json);
        // Lanes are slow to take turns, and a long filter has no step that others lack.
        if (amp.receptive_frames() == 0 || amp.info().architecture == "Linear") continue;
        const auto output = emulate_amp(detail::Access::amp(amp), input.cut(0, 290));
        EXPECT_LT(error_db(output, expected.cut(0, 290)), -105) << json.substr(0, 2000);
    }
}

}  // namespace
}  // namespace sincline::test
