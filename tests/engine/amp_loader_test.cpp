// What the loader makes of amp models, and what it refuses.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "engine/processors/amp/model.hpp"
#include "tests/support/amp_models.hpp"
#include "tests/support/play_amp.hpp"

namespace sincline::test {
namespace {

namespace amp = detail::amp;
namespace fs = std::filesystem;
using namespace nam;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(AmpLoader, ALoadOwesNothingToTheOneBefore) {
    const auto input = noise(1, 70);
    const string stock = standard();
    const string others[] = {
        a2(3, 1871), with(with(wavenet(), R"(s":2)", R"(s":3)"), "[0.5", "[" + some_weights(49))};
    const auto fresh = play(AmpModel::parse(stock), input);
    for (int round = 0; round < 100; ++round) {
        ASSERT_TRUE(all_finite(play(AmpModel::parse(others[round % 2]), input)));
        ASSERT_TRUE(same_bits(play(AmpModel::parse(stock), input), fresh));
    }
}

string with_keys(const string& json, const string& keys) {
    return with(json, "{", "{" + keys + ",");
}

string sequence(const string& models, const string& weights = "") {
    return model("Sequential", R"("models":[)" + models + "]", weights);
}

TEST(AmpLoader, ASequencePlaysItsModelsInTurnFromSettledSilence) {
    const auto input = noise(1, 500);
    const string pedal = wavenet(), tone = container(gain("9"), wavenet());
    const AmpModel whole =
        AmpModel::parse(sequence(sequence(pedal + "," + gain("-2")) + "," + tone));
    // After enough silence, the second has settled on the first's offset.
    Audio<float> expected = input.cut(-400, 900);
    for (const string& stage : {pedal, gain("-2"), tone})
        expected = play(AmpModel::parse(stage), expected);
    EXPECT_LT(error_db(play(whole, input), expected.cut(400, 500)), -120);
    EXPECT_EQ(whole.receptive_frames(), 2 * AmpModel::parse(pedal).receptive_frames() - 1);
    EXPECT_EQ(whole.info().architecture, "Sequential");
}

TEST(AmpLoader, ASequenceOrALinearModelThatCannotBePlayedIsNamed) {
    const auto refused = [](const string& json, const char* cause) {
        EXPECT_THAT([&] { return AmpModel::parse(json); },
                    ThrowsMessage<FormatError>(HasSubstr(cause)));
    };
    const string to_stereo = R"("receptive_field":2,"bias":false,"out_channels":2)";
    refused(sequence(R"({"layers":[]})", "1,2"), "export the model again");
    refused(sequence(""), "models");
    refused(sequence(model("Linear", to_stereo, "1,2") + "," + gain("1")), "must be 2, to chain");
    refused(sequence(with_keys(gain("1"), R"("sample_rate":8000)") + "," +
                     with_keys(gain("1"), R"("sample_rate":9000)")),
            "another sample rate");
    refused(model("Linear", to_stereo, "1,2,3,4"), "a response for each input or output");
}

TEST(AmpLoader, ARateOfMinusOneIsUnknown) {
    const string unknown = with_keys(gain("1"), R"("sample_rate":-1)");
    EXPECT_EQ(AmpModel::parse(unknown).rate(), 48'000);
    EXPECT_EQ(AmpModel::parse(with_keys(sequence(unknown), R"("sample_rate":8000)")).rate(), 8'000);
}

TEST(AmpLoader, LevelsAreThoseOfTheSubmodelInUse) {
    const auto stating = [](const string& json, const string& levels) {
        return with_keys(json, R"("metadata":{)" + levels + "}");
    };
    const string small = stating(gain("1"), R"("loudness":-30,"input_level_dbu":10)");
    const string large = stating(gain("1"), R"("loudness":-12,"output_level_dbu":"odd")");
    const AmpModel pair = AmpModel::parse(stating(
        container(small, large), R"("loudness":-20,"input_level_dbu":15,"output_level_dbu":2)"));
    EXPECT_EQ(pair.normalized().output_gain_db(), -6);
    EXPECT_EQ(pair.at_size(0).normalized().output_gain_db(), 12);
    EXPECT_EQ(pair.normalized().at_size(0).output_gain_db(), 12);
    EXPECT_EQ(pair.normalized().with_gains(1, 2).at_size(0).output_gain_db(), 2);
    EXPECT_EQ(pair.calibrated().input_gain_db(), -3);
    EXPECT_EQ(pair.calibrated().at_size(0).input_gain_db(), 2);
    EXPECT_EQ(pair.calibrated().at_size(0).output_gain_db(), -10);

    const AmpInfo ends = AmpModel::parse(sequence(small + "," + string{pair.text()})).info();
    EXPECT_EQ(std::tuple(ends.loudness_db, ends.input_level_dbu, ends.output_level_dbu),
              std::tuple(std::nullopt, 10, 2));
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
    const AmpModel pair = AmpModel::parse(container(gain("2"), gain("3")));
    const Audio<float> one{1, 1, 1};
    EXPECT_EQ(play(pair, one).at(0), 3);
    EXPECT_EQ(play(pair.at_size(0), one).at(0), 2);
    EXPECT_EQ(play(pair.with_gains(20, 0).at_size(0.49), one).at(0), 20);
    EXPECT_EQ(play(pair.at_size(0).at_size(0.5), one).at(0), 3);
    EXPECT_THAT(pair.info().size_steps, ElementsAre(0.5));
    const AmpModel plain = AmpModel::parse(wavenet());
    EXPECT_THAT(plain.info().size_steps, ElementsAre());

    const AmpModel slim =
        AmpModel::parse(wavenet(R"("slimmable":{"method":"slice_channels_uniform"},)"));
    EXPECT_THAT(slim.info().size_steps, ElementsAre(0.5));
    EXPECT_EQ(amp::parse_model(slim.text(), 0.49).program.ops[0].out.channels, 1);
    EXPECT_TRUE(same_bits(play(slim.at_size(0.5), noise(1, 99)), play(plain, noise(1, 99))));
    for (const double size : {-0.1, 1.1, std::nan("")}) {
        EXPECT_THROW(static_cast<void>(plain.at_size(size)), ConfigError);
    }
}

TEST(AmpLoader, EachSizeStepSelectsAnotherWidth) {
    // In doubles, 15 / 22 * 22 is less than 15.
    const string text = stock(R"({"input_size":1,"condition_size":1,"head_size":1,"channels":22,
        "kernel_size":1,"dilations":[1],"activation":"Tanh","head_bias":false,
        "slimmable":{"method":"slice_channels_uniform"}})",
                              2 * 22 * 22 + 5 * 22 + 1);
    const std::vector<double> steps = amp::parse_model(text).info.size_steps;
    ASSERT_EQ(steps.size(), 21);
    for (int i = 0; i < 21; ++i)
        EXPECT_EQ(amp::parse_model(text, steps[i]).program.ops[0].out.channels, i + 2);
}

TEST(AmpLoader, ALoudnessThatIsNotStatedIsMeasured) {
    const auto gain_db = [](const string& json) {
        return AmpModel::parse(json).normalized().output_gain_db();
    };
    // The notes lie at -26 dB.
    for (const string rate : {"8000", "44100", "192000"})
        EXPECT_NEAR(gain_db(with_keys(gain("10"), R"("sample_rate":)" + rate)), -12, 1e-4);
    EXPECT_NEAR(gain_db(model("Linear", R"("receptive_field":1,"bias":true)", "1,0.5")), 8, 1e-3)
        << "an offset is not heard";
    EXPECT_NEAR(
        gain_db(model("Linear", R"("receptive_field":1,"bias":false,"out_channels":2)", "1")),
        11.01, 1e-3)
        << "one of its two outputs is silent";
    EXPECT_EQ(gain_db(gain("0")), 0);
    EXPECT_EQ(gain_db(gain("1e-9")), 60);
    EXPECT_EQ(gain_db(gain("1e9")), -120);
    EXPECT_EQ(gain_db(sequence(gain("1e30") + "," + gain("1e30"))), 0) << "it overflows";
    EXPECT_EQ(gain_db(with_keys(gain("2"), R"("sample_rate":3)")), 0);

    const AmpModel pair = AmpModel::parse(
        with_keys(container(gain("1"), gain("10")), R"("metadata":{"loudness":0})"));
    EXPECT_EQ(pair.normalized().output_gain_db(), -18);
    const AmpModel measured = pair.normalized(AmpLoudness::measured);
    EXPECT_NEAR(measured.output_gain_db(), -12, 1e-4);
    EXPECT_NEAR(measured.at_size(0).output_gain_db(), 8, 1e-4);
}

TEST(AmpLoader, ReadsMetadataAndLevels) {
    const AmpModel bare = AmpModel::parse(with(gain("1"), "{", R"({"metadata":null,"new":1,)"));
    EXPECT_EQ(bare.rate(), 48'000);
    EXPECT_EQ(bare.calibrated().input_gain_db(), 0);
    EXPECT_EQ(bare.calibrated().output_gain_db(), 0);
    EXPECT_THAT(bare.info().warnings, ElementsAre());

    const AmpModel full = AmpModel::parse(with(gain("1"), R"("0.7.0")", R"("0.7.1",
        "sample_rate":44100.4,"metadata":{"loudness":-20,"input_level_dbu":18,"gain":0.25,
        "output_level_dbu":13,"name":"[\"Plexi\", {","gear_make":null,
        "date":{"year":2026,"month":5,"day":14}})"));
    EXPECT_EQ(full.rate(), 44'100);
    EXPECT_EQ(full.calibrated().output_gain_db(), 1);
    const AmpModel levelled = full.calibrated().normalized();
    EXPECT_EQ(levelled.input_gain_db(), -6);
    EXPECT_EQ(levelled.output_gain_db(), 2);
    EXPECT_NEAR(decibels(play(levelled, Audio<float>{1, 1, 1}).at(0)), -4, 1e-5);
    EXPECT_EQ(full.info().compression, 0.25);
    EXPECT_EQ(full.info().text,
              (std::map<string, string>{{"date", "2026-05-14"}, {"name", R"(["Plexi", {)"}}));
    EXPECT_THAT(full.info().warnings, ElementsAre(HasSubstr("later than 0.7.0")));
    EXPECT_THAT([&] { return full.with_gains(0, 121); },
                ThrowsMessage<ConfigError>(HasSubstr("output gain")));
    EXPECT_THROW(static_cast<void>(full.with_gains(std::nan(""), 0)), ConfigError);
}

TEST(AmpLoader, AFaultInWhatIsOnlyShownOrIgnoredIsHarmless) {
    for (const string shown : {"\"5\"", "NaN", "-Infinity"}) {
        const AmpModel model = AmpModel::parse(
            with(gain("2"), "{",
                 R"({"metadata":{"name":"\"NaN\"","training":{"esr":NaN},"gain":)" + shown + "},"));
        EXPECT_EQ(model.info().compression, std::nullopt);
        EXPECT_EQ(model.info().text.at("name"), "\"NaN\"");
    }
}

TEST(AmpLoader, SaysWhatAGpuCannotRun) {
    const auto why = [](const string& json) {
        const AmpModel parsed = AmpModel::parse(json);
        EXPECT_EQ(parsed.unsupported_on(Backend::cpu), nullptr);
        return parsed.unsupported_on(Backend::cuda);
    };
    EXPECT_EQ(why(wavenet()), nullptr);
    EXPECT_THAT(why(lstm()), HasSubstr("LSTM"));
    EXPECT_THAT(why(model("Linear", R"("receptive_field":200001,"bias":false)",
                          repeat("0,", 200'000) + "1")),
                HasSubstr("this long"));
}

TEST(AmpLoader, ReadsFilesAsWindowsWritesThemAndNamesThoseItCannot) {
    const fs::path path =
        fs::path{testing::TempDir()} / (std::to_string(std::random_device{}()) + ".NAM");
    const auto load = [&] { return AmpModel::load(path); };
    std::ofstream{path, std::ios::binary} << "\xEF\xBB\xBF" << with(wavenet(), ",", ",\r\n\t")
                                          << "\r\n";
    EXPECT_TRUE(
        same_bits(play(load(), noise(1, 99)), play(AmpModel::parse(wavenet()), noise(1, 99))));
    fs::resize_file(path, 0);
    EXPECT_THAT(load, ThrowsMessage<FormatError>(HasSubstr(".NAM: the model file is empty")));
    fs::resize_file(path, 4 * amp::limits::file_bytes);
    EXPECT_THAT(load, ThrowsMessage<FormatError>(HasSubstr("16777216 bytes")));
    fs::remove(path);
    EXPECT_THAT(load, ThrowsMessage<ConfigError>(HasSubstr(path.string())));
    EXPECT_THROW(static_cast<void>(AmpModel::load(path.parent_path())), ConfigError);
}

void expect_refused(const string& json, const char* why) {
    // At the smallest size, since a fault must be found even where that does not lead.
    EXPECT_THAT([&] { return amp::parse_model(json, 0).sample_rate; },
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
    expect_refused(with(net, "WaveNet", "Parallel"), R"(architecture is unknown: "Parallel")");
    expect_refused(with(net, "Tanh", "Sine"), R"(unknown activation: "Sine")");
    expect_refused(wavenet(R"("gating_mode":"open",)"), "unknown gating mode");
    expect_refused(wavenet(R"("slimmable":{"method":"diet"},)"), "unknown slimming method");
    expect_refused(gain(""), "weights are too few: there are 0, and the config needs 1");
    expect_refused(lstm(65), "weights are too few: there are 65, and the config needs 70");
    expect_refused(lstm(71), "weights are too many");
    expect_refused(gain("1e39"), "weights[0] must be finite as float32");
    expect_refused(gain("1e999"), "not finite");
    expect_refused(gain("NaN"), "weights[0] must be finite");
    expect_refused(gain("-Infinity"), "weights[0] must be finite");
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
