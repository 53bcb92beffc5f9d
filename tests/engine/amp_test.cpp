// Amp models: the loader, and the CPU's kernels.
#include <gmock/gmock.h>
#include <sincline/error.hpp>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>

#include "engine/amp/cpu_network.hpp"
#include "engine/amp/model.hpp"
#include "tests/support/audio.hpp"
#include "tests/support/cpu_targets.hpp"
#include "tests/support/random_amp.hpp"

namespace sincline::test {
namespace {

namespace amp = detail::amp;
namespace fs = std::filesystem;
using std::string;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Amp : public OnTarget {};
INSTANTIATE_TEST_SUITE_P(On, Amp, testing::ValuesIn(cpu_targets()),
                         testing::PrintToStringParamName());

/// Takes the block sizes in turn. The state is exactly as large as it says, and begins as NaNs.
Audio<float> play(const amp::CpuNetwork& network, const Audio<float>& input,
                  const std::vector<Frames>& blocks = {64}) {
    std::vector<float> state(network.state_bytes() / sizeof(float), std::nanf(""));
    network.reset(state.data());
    std::vector<Audio<float>> ins, outs(network.outputs(), Audio<float>{1, input.frames()});
    ins.reserve(input.channels);
    for (int c = 0; c < input.channels; ++c) ins.push_back(input.channel(c));
    std::vector<const float*> in(ins.size());
    std::vector<float*> out(outs.size());
    for (Frames t = 0, turn = 0; t < input.frames(); ++turn) {
        const Frames frames = std::min(blocks[turn % blocks.size()], input.frames() - t);
        for (std::size_t c = 0; c < in.size(); ++c) in[c] = &ins[c].at(t);
        for (std::size_t c = 0; c < out.size(); ++c) out[c] = &outs[c].at(t);
        network.process(state.data(), in.data(), out.data(), frames);
        t += frames;
    }
    Audio<float> output{network.outputs(), input.frames()};
    for (Frames t = 0; t < input.frames(); ++t) {
        for (int c = 0; c < output.channels; ++c) output.at(t, c) = outs[c].at(t);
    }
    return output;
}

Audio<float> play(const string& json, const Audio<float>& input, double size = 1) {
    return play(amp::CpuNetwork{amp::parse_model(json, size).program}, input);
}

/// Fails the test if there is nothing to replace.
string with(string text, const string& old, const string& replacement) {
    return text.replace(text.find(old), old.size(), replacement);
}

string repeat(const string& part, int count) {
    string text;
    for (int i = 0; i < count; ++i) text += part;
    return text;
}

string model(const string& architecture, const string& config, const string& weights) {
    return R"({"version":"0.7.0","architecture":")" + architecture + R"(","config":{)" + config +
           R"(},"weights":[)" + weights + "]}";
}

string some_weights(int count) {
    string text = "0.5";
    for (int i = 1; i < count; ++i) text += "," + std::to_string(0.6 * std::sin(1.0 * i * i));
    return text;
}

string gain(const string& factor) {
    return model("Linear", R"("receptive_field":1,"bias":false)", factor);
}

string container(const string& first, const string& second) {
    return model("SlimmableContainer",
                 R"("submodels":[{"max_value":0.5,"model":)" + first +
                     R"(},{"max_value":1,"model":)" + second + "}]",
                 "");
}

string lstm(int weights = 70) {
    return model("LSTM", R"("input_size":1,"hidden_size":3,"num_layers":1)", some_weights(weights));
}

const string layer_array = R"({"input_size":1,"condition_size":1,"channels":2,"head_size":1,)"
                           R"("head_bias":true,"kernel_size":3,"dilations":[1,90],)"
                           R"("activation":"Tanh"})";

/// The keys are added to its layer array.
string wavenet(const string& keys = "") {
    return model("WaveNet",
                 R"("head_scale":1,"layers":[)" + with(layer_array, "{", "{" + keys) + "]",
                 some_weights(50));
}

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

TEST_P(Amp, ExampleModelsMatchTheReferencePlayerAtAnyBlockSize) {
    if (!fs::exists(shared_data() / "nam")) GTEST_SKIP() << "no models in " << shared_data();
    // Other instruction sets get less, though still more than any receptive field.
    const Frames most = GetParam().name == cpu_targets().front().name ? 96'000 : 8000;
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
            const amp::CpuNetwork network{
                amp::load_model(folder / (stem.substr(0, dot) + ".nam"), size).program};
            const auto output = play(network, input, {4096, 1, 64, 2, 1000, 7, 63, 65, 128, 33});
            EXPECT_LT(error_db(output, read_wav(file).cut(0, input.frames())), -90);
            for (const Frames block : {1, 64, 4096}) {
                const Frames frames = block == 1 ? 700 : 4500;
                EXPECT_TRUE(
                    same_bits(play(network, input.cut(0, frames), {block}), output.cut(0, frames)))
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

Case random_case(unsigned seed) {
    constexpr Frames frames = 600;
    const bool recurrent = seed % 8 == 0;
    // Just what the format gives an LSTM, and more than any of these receptive fields.
    const Frames silence = recurrent ? AmpMaker::rate / 2 : 1800;
    const auto input = noise(1 + static_cast<int>(seed % 3), frames, seed);
    Signals x(input.channels, std::vector<double>(silence));
    for (Frames t = 0; t < frames; ++t) {
        for (int c = 0; c < input.channels; ++c) x[c].push_back(input.at(t, c));
    }
    AmpMaker maker{seed};
    const auto [json, y] = recurrent       ? maker.lstm(x)
                           : seed % 8 == 1 ? maker.linear(x)
                           : seed % 8 == 2 ? maker.convnet(x)
                                           : maker.wavenet(x);
    Audio<double> expected{static_cast<int>(y.size()), frames};
    for (Frames t = 0; t < frames; ++t) {
        for (int c = 0; c < expected.channels; ++c) expected.at(t, c) = y[c][silence + t];
    }
    return {json, input, expected};
}

TEST_P(Amp, RandomModelsMatchTheFormatsFormulas) {
    static std::vector<Case> cases;
    while (cases.size() < 64) cases.push_back(random_case(cases.size()));
    for (const auto& [json, input, expected] : cases) {
        SCOPED_TRACE(json.substr(0, 2000));
        const amp::CpuNetwork network{amp::parse_model(json).program};
        const auto output = play(network, input);
        // Float's rounding, through up to twelve layers.
        EXPECT_LT(error_db(output, expected), -105);
        EXPECT_TRUE(same_bits(output, play(network, input, {1, 63, 5, 64, 17, 130, 64})));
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
    input.at(0) = std::numeric_limits<float>::max();
    const auto output = play(json, input);
    double worst = 0;
    for (Frames t = 0; t < input.frames(); ++t) {
        worst = std::max(worst, std::abs(output.at(t) / std::tanh(double{input.at(t)}) - 1));
    }
    EXPECT_LT(worst, 5e-7);
}

TEST_P(Amp, StartsSettled) {
    const auto quiet = play(wavenet(), Audio<float>{1, 1000});
    EXPECT_NE(quiet.at(0), 0);
    EXPECT_TRUE(same_bits(quiet, Audio<float>{1, 1000, quiet.at(0)}));
    const auto recurrent = play(lstm(), Audio<float>{1, 1000});
    EXPECT_LT(error_db(recurrent, Audio<float>{1, 1000, recurrent.at(999)}), -120);
}

TEST_P(Amp, StaysFiniteAndRecoversAfterABadSample) {
    using Limits = std::numeric_limits<float>;
    const string steep = with(with(wavenet(), "Tanh", "SiLU"), "[0.5,", "[8,");
    for (const string& json : {wavenet(), steep, lstm(), with(lstm(), "[0.5,", "[8,")}) {
        const amp::CpuNetwork network{amp::parse_model(json).program};
        auto input = noise(1, 2000);
        input.at(100) = 0;
        const auto clean = play(network, input);
        for (const float bad : {Limits::quiet_NaN(), -Limits::infinity(), Limits::max()}) {
            input.at(100) = bad;
            const auto output = play(network, input);
            EXPECT_TRUE(all_finite(output));
            EXPECT_LT(error_db(output.cut(1000, 1000), clean.cut(1000, 1000)), -120);
            EXPECT_EQ(same_bits(output, clean), !std::isfinite(bad));
        }
    }
}

TEST_P(Amp, TheReceptiveFieldRebuildsTheState) {
    const amp::Program program = amp::parse_model(wavenet()).program;
    ASSERT_EQ(program.receptive_field, 183);
    const amp::CpuNetwork network{program};
    const auto input = noise(1, 1000);
    const auto whole = play(network, input).cut(500, 500);
    EXPECT_TRUE(same_bits(play(network, input.cut(500 - 182, 682)).cut(182, 500), whole));
    EXPECT_FALSE(same_bits(play(network, input.cut(500 - 181, 681)).cut(181, 500), whole));
}

TEST(AmpLoader, ALoadOwesNothingToTheOneBefore) {
    const auto input = noise(1, 200);
    const auto fresh = play(wavenet(), input);
    const Case others[] = {random_case(3), random_case(4)};
    for (int round = 0; round < 100; ++round) {
        const Case& other = others[round % 2];
        ASSERT_TRUE(all_finite(play(other.json, other.input.cut(0, 64))));
        ASSERT_TRUE(same_bits(play(wavenet(), input), fresh));
    }
}

TEST(AmpLoader, MarksTheLayersThatAKernelCanFuse) {
    const amp::Program program = amp::parse_model(wavenet()).program;
    ASSERT_EQ(program.layers.size(), 2);
    for (const amp::Layer& layer : program.layers) {
        EXPECT_TRUE(layer.plain);
        EXPECT_EQ(program.ops[layer.first_op].side.signal, program.input.signal);
        EXPECT_TRUE(program.ops[layer.first_op + 1].sum);
    }
    EXPECT_EQ(program.layers[0].ops, 3);
    EXPECT_EQ(program.layers[1].ops, 2);
    const string gated = with(wavenet(R"("gated":true,)"), "[0.5", "[" + some_weights(33));
    EXPECT_FALSE(amp::parse_model(gated).program.layers[0].plain);
}

TEST(AmpLoader, TheSizeControlPicksANetwork) {
    const string json = container(gain("2"), gain("3"));
    const Audio<float> one{1, 1, 1};
    EXPECT_EQ(play(json, one, 0).at(0), 2);
    EXPECT_EQ(play(json, one, 0.49).at(0), 2);
    EXPECT_EQ(play(json, one, 0.5).at(0), 3);
    EXPECT_EQ(play(json, one, 1).at(0), 3);
    EXPECT_THAT(amp::parse_model(json).size_steps, ElementsAre(0.5));
    EXPECT_THAT(amp::parse_model(wavenet()).size_steps, ElementsAre());

    const string slim = wavenet(R"("slimmable":{"method":"slice_channels_uniform"},)");
    EXPECT_THAT(amp::parse_model(slim).size_steps, ElementsAre(0.5));
    EXPECT_EQ(amp::parse_model(slim, 0.49).program.ops[0].out.channels, 1);
    EXPECT_TRUE(same_bits(play(slim, noise(1, 99), 0.5), play(wavenet(), noise(1, 99))));
    for (const double size : {-0.1, 1.1, std::nan("")}) {
        EXPECT_THROW(static_cast<void>(amp::parse_model(json, size)), ConfigError);
    }
}

TEST(AmpLoader, ReadsMetadataAndLevels) {
    const amp::Model bare = amp::parse_model(with(gain("1"), "{", R"({"metadata":null,"new":1,)"));
    EXPECT_EQ(bare.sample_rate, 48'000);
    EXPECT_EQ(bare.metadata.normalizing_gain_db(), 0);
    EXPECT_EQ(bare.metadata.input_gain_db(12), 0);
    EXPECT_EQ(bare.metadata.output_gain_db(12), 0);
    EXPECT_THAT(bare.warnings, ElementsAre());

    const amp::Model full = amp::parse_model(with(gain("1"), R"("0.7.0")", R"("0.7.1",
        "sample_rate":44100.5,"metadata":{"loudness":-20,"input_level_dbu":18,"gain":0.25,
        "output_level_dbu":13,"name":"[\"Plexi\", {","gear_make":null,
        "date":{"year":2026,"month":5,"day":14}})"));
    EXPECT_EQ(full.sample_rate, 44'100.5);
    EXPECT_EQ(full.metadata.normalizing_gain_db(), 2);
    EXPECT_EQ(full.metadata.input_gain_db(12), -6);
    EXPECT_EQ(full.metadata.output_gain_db(12), 1);
    EXPECT_EQ(full.metadata.compression, 0.25);
    EXPECT_EQ(full.metadata.text,
              (std::map<string, string>{{"date", "2026-05-14"}, {"name", R"(["Plexi", {)"}}));
    EXPECT_THAT(full.warnings, ElementsAre(HasSubstr("later than 0.7.0")));
}

TEST(AmpLoader, ReadsFilesAsWindowsWritesThemAndNamesThoseItCannot) {
    const fs::path path =
        fs::path{testing::TempDir()} / (std::to_string(std::random_device{}()) + ".NAM");
    const auto load = [&] { return amp::load_model(path); };
    std::ofstream{path, std::ios::binary} << "\xEF\xBB\xBF" << with(wavenet(), ",", ",\r\n\t")
                                          << "\r\n";
    EXPECT_EQ(load().program.weights, amp::parse_model(wavenet()).program.weights);
    fs::resize_file(path, 0);
    EXPECT_THAT(load, ThrowsMessage<FormatError>(HasSubstr(".NAM: the model file is empty")));
    fs::resize_file(path, 4 * amp::limits::file_bytes);
    EXPECT_THAT(load, ThrowsMessage<FormatError>(HasSubstr("16777216 bytes")));
    fs::remove(path);
    EXPECT_THAT(load, ThrowsMessage<ConfigError>(HasSubstr(path.string())));
    EXPECT_THROW(static_cast<void>(amp::load_model(path.parent_path())), ConfigError);
}

void expect_refused(const string& json, const char* why) {
    // At the smallest size, since a fault must be found even where that does not lead.
    EXPECT_THAT([&] { return amp::parse_model(json, 0).architecture; },
                ThrowsMessage<FormatError>(HasSubstr(why)))
        << json.substr(0, 400);
}

TEST(AmpLoader, RefusesWhatIsWrongByName) {
    const string net = wavenet(), pair = container(gain("1"), gain("2"));
    const auto at_rate = [](const string& json, const string& rate) {
        return with(json, "{", R"({"sample_rate":)" + rate + ",");
    };
    const string slim = R"("slimmable":{"method":"slice_channels_uniform")";
    expect_refused("", "is empty");
    expect_refused("[1]", "must be a JSON object");
    expect_refused("RIFF", "not valid JSON at byte 1");
    expect_refused(net.substr(0, 99), "cut short");
    expect_refused(with(net, "version", "v"), "version is missing");
    expect_refused(with(net, "0.7.0", "0.4.9"), "only 0.5 to 0.7");
    expect_refused(with(net, "0.7.0", "0.8.0"), "only 0.5 to 0.7");
    expect_refused(with(net, "0.7.0", "0.7"), "three numbers");
    expect_refused(with(net, "WaveNet", "Sequential"), R"(architecture is unknown: "Sequential")");
    expect_refused(with(net, "Tanh", "Sine"), R"(unknown activation: "Sine")");
    expect_refused(wavenet(R"("gating_mode":"open",)"), "unknown gating mode");
    expect_refused(wavenet(R"("slimmable":{"method":"diet"},)"), "unknown slimming method");
    expect_refused(gain(""), "weights are too few: there are 0, and the config needs 1");
    expect_refused(lstm(65), "weights are too few: there are 65, and the config needs 70");
    expect_refused(lstm(71), "weights are too many");
    expect_refused(gain("1e39"), "weights[0] must be finite as float32");
    expect_refused(gain("1e999"), "not finite");
    expect_refused(gain("NaN"), "not finite");
    expect_refused(gain("-Infinity"), "not finite");
    expect_refused(gain("null"), "weights[0] must be a number");
    expect_refused(with(net, R"(s":2)", R"(s":"2")"), "layers[0].channels must be a whole number");
    expect_refused(with(net, R"(s":2)", R"(s":0)"), "channels must be positive");
    expect_refused(with(net, "[1,90]", "[1,-90]"), "dilations[1] must be positive");
    expect_refused(with(net, "[1,90]", "[]"), "dilations is empty");
    expect_refused(at_rate(net, "0"), "sample_rate must be positive");
    expect_refused(with(net, R"("Tanh")", R"(["Tanh"])"), "has 1 entries for 2 dilations");
    expect_refused(with(net, R"("Tanh")", R"({"type":"PReLU","negative_slopes":[]})"),
                   "has 0 entries for 2 channels");
    expect_refused(wavenet(R"("kernel_sizes":[3,3],)"), "beside kernel_size");
    expect_refused(wavenet(R"("groups_input":3,)"), "groups_input is 3, which does not divide");
    expect_refused(with(net, R"(input_size":1)", R"(input_size":2)"), "does not chain");
    expect_refused(with(net, R"(condition_size":1)", R"(condition_size":2)"), "does not chain");
    expect_refused(with(net, layer_array, layer_array + "," + layer_array),
                   "head_size is 1, which does not chain");
    expect_refused(wavenet(R"("bottleneck":1,"layer1x1":{"active":false},)"), "must equal");
    expect_refused(wavenet(R"("head1x1_post_film":{},)"), "its 1x1 is not");
    expect_refused(wavenet(slim + R"(,"kwargs":{"allowed_channels":[1,3]}},)"), "must rise");
    expect_refused(wavenet(slim + R"(},"groups_input":2,)"), "must be 1 in a slimmable");
    expect_refused(with(pair, "0.5", "1"), "must be more than the one before");
    expect_refused(with(pair, R"(max_value":1)", R"(max_value":0.9)"), "must be at least 1");
    expect_refused(container(gain("1"), lstm(65)), "submodels[1].model.weights are too few");
    expect_refused(container(at_rate(net, "1"), at_rate(net, "2")), "another sample rate");
    expect_refused(
        model("ConvNet", R"("channels":1,"dilations":[1],"batchnorm":true,"activation":"Tanh")",
              "1,1, 0,-1,1,0,0, 1,0"),
        "batchnorm gives weights that are not finite");
}

TEST(AmpLoader, RefusesWhatIsPastALimit) {
    const string net = wavenet(), wide = with(net, R"(s":2)", R"(s":512)");
    expect_refused(string(65, '['), "64 levels of JSON nesting");
    expect_refused("[" + repeat("0,", (1 << 20) + 1), "JSON values");
    expect_refused("[" + repeat("{},", 1 << 17), "strings, lists and objects");
    string nested = net;
    for (int depth = 1; depth <= 4; ++depth) nested = container(gain("1"), nested);
    expect_refused(nested, "4 levels of model nesting");
    expect_refused(with(net, R"(s":2)", R"(s":513)"), "channels is 513, past the limit of 512");
    expect_refused(with(net, "90]", "4294967297]"), "past the limit of 262144");
    expect_refused(with(net, "90]", "200000]"), "frames of receptive field");
    expect_refused(with(net, "90]", repeat("1,", 1023) + "1]"), "1024 entries");
    expect_refused(with(wide, "90]", "1,1,1]"), "2097152 weights");
    expect_refused(with(wide, "[1,90]", "[100000]"), "samples of state");
    expect_refused(with(net, "{", R"({"sample_rate":1e9,)"), "past the limit of 768000");
    const string heavy =
        model("LSTM", R"("input_size":1,"hidden_size":80,"num_layers":1)", some_weights(26'481));
    expect_refused(with(heavy, "{", R"({"sample_rate":768000,)"), "multiply-adds to settle it");
}

}  // namespace
}  // namespace sincline::test
