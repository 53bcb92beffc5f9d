// Describing a chain: its checks, its words and its stored form.
#include <sincline/chain.hpp>

#include <cfenv>
#include <limits>
#include <sstream>

#include "engine/core/access.hpp"
#include "engine/spec/base64.hpp"
#include "tests/support/chains.hpp"

namespace sincline::test {
namespace {

using testing::HasSubstr;
using namespace std::string_literals;

constexpr float infinity = std::numeric_limits<float>::infinity();
const fx::Taps cab{ringing(2, 31).view(), 44'100};
const AmpModel plexi = AmpModel::parse(nam::wavenet());
const AmpModel two_sizes = AmpModel::parse(nam::with(nam::container(nam::gain("2"), nam::gain("3")),
                                                     "{", R"({"metadata":{"loudness":-12},)"));

struct Files : ChainFiles {
    Files() {
        taps = [this](const std::string& path) { return asked.push_back(path), cab; };
        model = [this](const std::string& path) {
            asked.push_back(path);
            return path == "sizes.nam" ? two_sizes : plexi;
        };
    }

    std::vector<std::string> asked;
};

ChainSpec parse(const std::string& line, const ChainFiles& files = Files{}) {
    std::istringstream stream{line};
    std::vector<std::string> words;
    for (std::string word; stream >> word;) words.push_back(word);
    return ChainSpec::parse(words, files);
}

std::string with_steps(const std::string& steps, const std::string& more = "") {
    return R"({"version": 1, "steps": [)" + steps + "]" + more + "}";
}

ChainSpec nested(int depth) {
    ChainSpec chain = chain_of(fx::Mix{{{1}}});
    for (int i = 0; i < depth; ++i) chain = chain_of(fx::Parallel{{chain}});
    return chain;
}

using Cases = std::vector<std::pair<std::string, std::string>>;

TEST(ChainSpec, NamesTheStepAndTheRange) {
    const float nan = std::nanf("");
    const ChainSpec eightfold = chain_of(fx::Oversample{8, chain_of(fx::Gain{})});
    const std::pair<fx::Step, std::string> cases[] = {
        {fx::Gain{121}, "(gain): db is 121; it must be from -inf to 120"},
        {fx::Gain{nan}, "(gain): db is nan; it must be from -inf to 120"},
        {fx::Filter{FilterKind::notch, 0},
         "(notch): hz is 0; it must be from 1 to below half the rate"},
        {fx::Filter{FilterKind::peak, 9, 0.02F}, "(peak): q is 0.02; it must be from 0.025 to 100"},
        {fx::Gate{{.hold_ms = -1}}, "(gate): hold_ms is -1; it must be from 0 to 5000"},
        {fx::Compressor{.ratio = 0.5F}, "(compressor): ratio is 0.5; it must be from 1 to 1000"},
        {fx::Limiter{infinity}, "(limiter): ceiling_db is inf; it must be from -60 to 24"},
        {fx::Loudness{14}, "(loudness): lufs is 14; it must be from -70 to 0"},
        {fx::Resample{}, "(resample): rate is 0; it must be a whole number from 1 to 12000000"},
        {fx::Resample{1, Quality{3}},
         "(resample): quality is 3; it must be a whole number from 0 to 2"},
        {fx::Cabinet{cab, -1},
         "(cabinet): outputs is -1; it must be a whole number from 0 to 4096"},
        {fx::Mix{}, "(mix): a mix's rows is 0, but must be from 1 to 64"},
        {fx::Oversample{1}, "(oversample): factor is 1; it must be a whole number from 2 to 16"},
        {fx::Parallel{}, "(parallel): the number of branches is 0, but must be from 1 to 16"},
        {fx::Oversample{3, chain_of(fx::Parallel{{{}, eightfold}})},
         "(oversample): step 0 (parallel): branch 1: step 0 (oversample): the factor, with those "
         "around it, is 24, but must be from 2 to 16"},
        {fx::Oversample{2, chain_of(fx::Gate{{}, chain_of(fx::Resample{8'000})})},
         "(oversample): step 0 (gate): step 0 (resample): the rate cannot change where it is "
         "oversampled"},
        {fx::Parallel{{chain_of(fx::Loudness{})}},
         "(parallel): branch 0: step 0 (loudness): it measures a whole recording, so it cannot lie "
         "within another step"}};
    for (const auto& each : cases)
        EXPECT_EQ(refusal([&] { chain_of(fx::Gain{}, each.first); }), "step 1 " + each.second);
    EXPECT_THAT(refusal([] { chain_of(fx::Filter{FilterKind{9}}); }),
                HasSubstr("step 0: a filter's kind must be one of lowpass, highpass"));
    EXPECT_THAT(refusal([] { fx::Taps{Audio<float>{1, 3, infinity}.view(), 8'000}; }),
                HasSubstr("not finite"));
}

TEST(ChainSpec, BuildingNamesTheStepThatDoesNotFitTheAudio) {
    const auto at_8k = [](const ChainSpec& chain, int channels) {
        return refusal([&] { (void)chain.build(8'000, channels); });
    };
    EXPECT_THAT(
        at_8k(chain_of(fx::Parallel{{{}, parse("gain=1 lowpass=4k")}}), 1),
        HasSubstr(
            "step 0 (parallel): branch 1: step 1 (lowpass): hz must be from 1 to below 4000"));
    EXPECT_EQ(at_8k(parse("lowpass=4k,oversample=2 rate=9k lowpass=4k"), 1), "nothing was refused");
    EXPECT_EQ(at_8k(parse("convolve=stereo mix=1"), 1),
              "step 1 (mix): the matrix needs a column for each channel, and so 2, but has 1");
    EXPECT_THAT(at_8k(parse("cabinet=stereo"), 3), HasSubstr("step 0 (cabinet): a response of 2"));
    EXPECT_THAT(at_8k(chain_of(fx::Parallel{{{}, parse("rate=9k")}}), 1),
                HasSubstr("step 0 (parallel): branch 1 ends at 9000 Hz"));
    EXPECT_THAT(at_8k(parse("gain=1 loudness"), 1),
                HasSubstr("step 1 (loudness): it needs the whole"));
    EXPECT_THAT(at_8k({}, 0), HasSubstr("channels is 0"));
}

TEST(ChainSpec, HasItsLimitsOfDepthAndWidth) {
    const ChainSpec full{std::vector<fx::Step>(max_chain_steps, fx::Gain{})};
    EXPECT_THAT(refusal([&] { chain_of(fx::Gate{{}, full}); }), HasSubstr("at most 64 steps"));
    EXPECT_THAT(refusal([] { nested(max_chain_depth + 1); }), HasSubstr("a depth of at most 8"));
    EXPECT_THAT(refusal([] { parse(nam::repeat("oversample ", 100'000)); }),
                HasSubstr("at most 64"));

    // The largest that there are can be stored.
    const std::vector row(max_mix_channels, 0.1F);
    const fx::Mix wide{std::vector(max_mix_channels, row)};
    std::vector<fx::Step> rooms;
    for (int i = 1; i <= max_chain_steps; ++i)
        rooms.emplace_back(fx::Convolve{{ringing(1, i).view(), 100}});
    for (const ChainSpec& chain : {nested(max_chain_depth), ChainSpec{rooms},
                                   ChainSpec{std::vector<fx::Step>(max_chain_steps, wide)}})
        EXPECT_TRUE(ChainSpec::load(chain.save()) == chain);
}

TEST(ChainSpec, BuildsAProcessorForEachStep) {
    const BuiltChain built =
        parse("highpass=80 gate=-50,around=2 amp=a peak=1k cabinet=c rate=16k").build(44'100, 1);
    ASSERT_EQ(built.processors.size(), 4);
    EXPECT_EQ(built.out_rate, 16'000);
    EXPECT_EQ(built.outputs, 2);
    EXPECT_EQ(built.processors[1].parameters().front().initial, -50);
    EXPECT_EQ(built.processors[1].parameters().back().name, "around.1.db");
    EXPECT_EQ(ChainSpec{}.build(8'000, 3).processors.size(), 1);
}

TEST(ChainSpec, ChainsThatShareAResponseShareItsConvolver) {
    const auto last_plan = [](const ChainSpec& chain, std::int64_t rate) {
        return detail::Access::plan(chain.build(rate, 2).processors.back());
    };
    const auto first = last_plan(chain_of(fx::Gain{1}, fx::Cabinet{cab}), 48'000);
    EXPECT_EQ(first, last_plan(chain_of(fx::Gain{2}, fx::Cabinet{cab}), 48'000));
    EXPECT_NE(first, last_plan(chain_of(fx::Cabinet{cab}), 32'000));
    EXPECT_NE(first, last_plan(chain_of(fx::Convolve{cab}), 48'000));
    const ChainSpec filter = parse("lowpass=1k");
    EXPECT_EQ(last_plan(filter, 8'000), last_plan(ChainSpec{filter}, 8'000));
}

TEST(ChainSpec, GivesItsLoudnessStepsInTurn) {
    const ChainSpec chain = parse("gain=1 loudness=-16 limit loudness=-20");
    EXPECT_TRUE(chain.before_loudness() == parse("gain=1"));
    const ChainSpec next = chain.with_loudness(-26.5);
    EXPECT_TRUE(next.before_loudness() == parse("gain=1 gain=10.5 limit"));
    EXPECT_TRUE(next.with_loudness(-infinity) == parse("gain=1 gain=10.5 limit gain=0"));
    EXPECT_FALSE(next.with_loudness(0).before_loudness());
}

TEST(ChainSpec, DescribesItself) {
    const ChainSpec wet = parse("amp=a,oversample=4 cabinet=c");
    EXPECT_EQ(chain_of(fx::Filter{FilterKind::highpass, 80}, fx::Parallel{{{}, wet}},
                       fx::Mix{{{0.5F, -1}}})
                  .describe(),
              "0 highpass hz=80 q=0.7071\n"
              "1 parallel\n"
              "  branch 0 (dry)\n"
              "  branch 1\n"
              "    0 oversample factor=4 quality=high phase=linear\n"
              "      0 amp (WaveNet at 48000 Hz) size=1 input_db=0 output_db=0 quality=high "
              "phase=linear\n"
              "    1 cabinet (2 x 31 taps at 44100 Hz) outputs=0\n"
              "2 mix 0.5,-1");
}

TEST(ChainWords, GiveEveryStepButBranches) {
    const std::pair<std::string, fx::Step> cases[] = {
        {"gain=+3.5dB", fx::Gain{3.5F}},
        {"gain=-inf", fx::Gain{-infinity}},
        {"mix=0.5,-1/0,1e-3", fx::Mix{{{0.5F, -1}, {0, 1e-3F}}}},
        {"peak=1k,db=3,q=2", fx::Filter{FilterKind::peak, 1'000, 2, 3}},
        {"lowshelf=.25KHz,0.025,-6", fx::Filter{FilterKind::lowshelf, 250, 0.025F, -6}},
        {"highpass1=hz=20", fx::Filter{FilterKind::highpass1, 20}},
        {"gate", fx::Gate{}},
        {"gate=-50,3,hold=20ms", fx::Gate{{-50, 3, 1, 20}}},
        {"gate,around=2 gain=1 limit", fx::Gate{{}, chain_of(fx::Gain{1}, fx::Limiter{})}},
        {"compress=-18,ratio=3,release_ms=50", fx::Compressor{-18, 3, 6, 10, 50}},
        {"limiter=0", fx::Limiter{0}},
        {"limit=-2,oversample=2", fx::Oversample{2, chain_of(fx::Limiter{-2})}},
        {"oversample=4,fast gain=1", fx::Oversample{4, chain_of(fx::Gain{1}), Quality::fast}},
        {"loudness=-16LUFS", fx::Loudness{-16}},
        {"rate=44.1k", fx::Resample{44'100}},
        {"rate=22.05kHz,best,minimum", fx::Resample{22'050, Quality::best, Phase::minimum}},
        {"convolve=c,outputs=2", fx::Convolve{cab, 2}},
        {"cabinet=c", fx::Cabinet{cab}},
        {"amp=a,oversample=1", fx::Amp{plexi}},
        {"amp=a,oversample=4,phase=minimum",
         fx::Oversample{4, chain_of(fx::Amp{plexi, Quality::high, Phase::minimum}), Quality::high,
                        Phase::minimum}},
        {"amp=sizes.nam,normalize,output_db=1,input=0.1,size=0.25",
         fx::Amp{two_sizes.at_size(0.25).with_gains(
             0.1, 1 + two_sizes.at_size(0.25).normalized().output_gain_db())}}};
    for (const auto& [words, step] : cases)
        EXPECT_EQ(parse(words).save(), chain_of(step).save()) << words;
    EXPECT_EQ(std::get<fx::Amp>(parse("amp=sizes.nam,normalize").steps()[0]).model.output_gain_db(),
              -6);
}

TEST(ChainWords, TakeAnyFileNameAndReadItOnce) {
    Files files;
    (void)parse(
        "cabinet=a,b=1.wav,outputs=2 amp=x=y,size=1,,size=0.5 convolve=a,b=1.wav amp=z,, "
        "amp=size=1",
        files);
    EXPECT_THAT(files.asked, testing::ElementsAre("a,b=1.wav", "x=y,size=1", "z,", "size=1"));
    EXPECT_THAT(refusal([] { parse("amp=a.nam", {}); }),
                HasSubstr("'a.nam', but none may be read"));
}

TEST(ChainWords, SayWhatIsWrong) {
    for (const auto& each :
         Cases{{"hipass=80", "'hipass' is not a step; the steps are gain, mix, lowpass, highpass,"},
               {"=80", "'' is not a step"},
               {"limit gain", "step 1 (gain): it needs a value for db"},
               {"limit=", "ceiling_db must be a number, not ''"},
               {"gain=3Hz", "db must be a number, not '3Hz'"},
               {"gain=+-3", "db must be a number"},
               {"gain=1,5", "'5' is one value too many"},
               {"gain=1e999", "db must be a number"},
               {"gain=nan", "db is nan"},
               {"gain=1,db=2", "db is given twice"},
               {"highpass=80,db=3", "it has no setting 'db', only hz, q"},
               {"peak=80,db=3,2", "'2' needs a name"},
               {"rate=44.1", "rate is 44.1; it must be a whole number"},
               {"rate=1e30", "it must be a whole number from 1 to 12000000"},
               {"rate=8k,good", "quality is 'good'; it must be one of fast, high, best"},
               {"amp", "it needs the name of a file"},
               {"amp=a,size=2", "size is 2; it must be from 0 to 1"},
               {"amp=a,oversample=17", "factor is 17"},
               {"mix=1,2/3", "row 1 of a mix has 1 entries"},
               {"mix=mono", "a gain must be a number, not 'mono'"},
               {"parallel", "they need a stored chain"},
               {"gate=around=2 limit", "around is 2, but the number of steps after it is 1"},
               {"gate=around=1 limit=25", "step 0 (gate): step 0 (limiter): ceiling_db is 25"}})
        EXPECT_THAT(refusal([&] { parse(each.first); }), HasSubstr(each.second)) << each.first;
}

TEST(ChainWords, HaveHelpThatFitsATerminal) {
    std::istringstream help{ChainSpec::words_help()};
    EXPECT_THAT(help.str(),
                HasSubstr("\n  limit=          ceiling_db -60 to 24, release_ms 1 to 5000\n"));
    for (std::string line; std::getline(help, line);) EXPECT_LE(line.size(), 80) << line;
}

TEST(StoredChain, HoldsEachResponseAndModelOnceAndExactly) {
    Audio<float> taps = noise(3, 100);
    taps.at(5) = -0.0F;
    taps.at(6) = std::numeric_limits<float>::denorm_min();
    const AmpModel small = two_sizes.at_size(0.1).with_gains(0.1, -1.0 / 3);
    const ChainSpec chain =
        chain_of(fx::Convolve{{taps.view(), 8'000}}, fx::Amp{small}, fx::Gain{-infinity},
                 fx::Cabinet{{taps.view(), 8'000}}, fx::Amp{two_sizes}, fx::Gain{1.0F / 3});
    const std::string text = chain.save();
    EXPECT_EQ(text.find("float32"), text.rfind("float32"));
    EXPECT_EQ(text.find("Slimmable"), text.rfind("Slimmable"));

    const ChainSpec loaded = ChainSpec::load(text);
    EXPECT_EQ(loaded.save(), text);
    const ConstAudioView held = std::get<fx::Convolve>(loaded.steps()[0]).taps.audio();
    ASSERT_EQ(held.channels(), 3);
    for (int c = 0; c < 3; ++c) {
        Audio<float> channel;
        channel.samples.assign(held.channel<float>(c), held.channel<float>(c) + held.frames());
        EXPECT_TRUE(same_bits(channel, taps.channel(c)));
    }
    const AmpModel& model = std::get<fx::Amp>(loaded.steps()[1]).model;
    EXPECT_EQ(model.text(), small.text());
    EXPECT_THAT((std::array{model.size(), model.input_gain_db(), model.output_gain_db()}),
                testing::ElementsAre(0.1, 0.1, -1.0 / 3));
    EXPECT_EQ(std::get<fx::Gain>(loaded.steps()[2]).db, -infinity);
    EXPECT_EQ(std::get<fx::Gain>(loaded.steps()[5]).db, 1.0F / 3);
}

TEST(StoredChain, CanBeWrittenByHand) {
    const std::string text =
        "\xEF\xBB\xBF" +
        with_steps("\r\n\t"s +
                   R"({"type": "limit"}, {"hz": 8e1, "type": "highpass"}, {"type": "gate"},
        {"type": "amp", "file": "sizes.nam", "normalize": true}, {"type": "cabinet", "file": "c"})") +
        "\r\n";
    EXPECT_EQ(ChainSpec::load(text, Files{}).save(),
              parse("limit highpass=80 gate amp=sizes.nam,normalize cabinet=c").save());
    EXPECT_TRUE(ChainSpec::load(with_steps("")) == ChainSpec{});
}

TEST(StoredChain, SaysWhatIsWrong) {
    const auto with_response = [](const std::string& channels) {
        return with_steps("", R"(, "responses": [{"rate": 8000, "float32": [)" + channels + "]}]");
    };
    for (const auto& each :
         Cases{{"", "it is empty"},
               {"[]", "it must be a JSON object"},
               {"{\n  \"version\": 1,,", "not valid JSON at line 2, column 16"},
               {with_steps("") + "\0x"s, "not valid JSON"},
               {R"({"steps": []})", "it has no 'version'"},
               {R"({"version": 1})", "it has no 'steps'"},
               {R"({"version": 0, "steps": []})", "version is 0"},
               {R"({"version": 2, "graph": []})", "it is of version 2, from a later release"},
               {R"({"version": 1, "stpes": []})", "the key 'stpes' is not known"},
               {with_steps(R"({"type": "gain", "db": 1, "db": 2})"), "'db' is given twice"},
               {with_steps(R"({"type": "gain", "db": 1e999})"), "too large"},
               {with_steps(R"({"type": "gain", "db": "1"})"), "step 0 (gain): db must be a number"},
               {with_steps(R"({"type": "limiter", "celing_db": 1})"),
                "it has no setting 'celing_db'"},
               {with_steps(R"({"type": "fuzz"})"), "step 0: 'fuzz' is not a step"},
               {with_steps("7"), "step 0: it must be a JSON object"},
               {with_steps(R"({"type": "mix", "matrix": [1]})"),
                "a row of the matrix must be a list"},
               {with_steps(R"({"type": "amp"})"), "it needs a 'file' or a 'model'"},
               {with_steps(R"({"type": "amp", "file": "a", "model": 0})"), "it has both"},
               {with_steps(R"({"type": "amp", "file": "a"})"), "none may be read"},
               {with_steps(R"({"type": "cabinet", "response": -1})"), "there is no response -1"},
               {with_steps(
                    R"({"type": "parallel", "branches": [[], [{"type": "gain", "db": 200}]]})"),
                "step 0 (parallel): branch 1: step 0 (gain): db is 200"},
               {with_steps("", R"(, "models": ["{}"])"), "model 0: the model"},
               {with_response(""), "response 0: the response is empty"},
               {with_response(R"("AAAA")"), "must be floats in base64"},
               {with_response(R"("AAAAAA==", "AAAAAAAAAAA=")"), "all as long"},
               {with_response(R"("AACAfw==")"), "not finite"},
               {std::string(1'000'000, '['), "a depth of at most 8"},
               {with_steps(nam::repeat(R"({"type": "gate", "steps": [)", 10'000)),
                "a depth of at most 8"},
               {with_steps(nam::repeat(R"({"type": "gate"},)", 64) + R"({"type": "gate"})"),
                "at most 64 steps"},
               {with_steps(nam::repeat("{},", 100'000)), "at most 64 steps"},
               {with_steps(nam::repeat("0,", 600'000)), "more values than any chain may"}}) {
        EXPECT_THAT(refusal<FormatError>([&] { (void)ChainSpec::load(each.first); }),
                    HasSubstr(each.second));
    }
}

TEST(StoredChain, IsLoadedOrRefusedWhateverTheDamage) {
    const std::string whole =
        parse("gate=around=2 mix=1/2 convolve=c rate=8k limit=0,oversample=2").save();
    std::mt19937 random{1};
    for (int trial = 0; trial < 1'000; ++trial) {
        std::string text = whole;
        text.replace(random() % text.size(), random() % 4, whole, random() % text.size(),
                     random() % 4);
        EXPECT_NO_THROW(refusal<FormatError>([&] { (void)ChainSpec::load(text); })) << text;
    }
}

TEST(StoredChain, UsesTheBase64OfTheStandard) {
    for (const auto& [bytes, text] : Cases{{"", ""},
                                           {"f", "Zg=="},
                                           {"fo", "Zm8="},
                                           {"foobar", "Zm9vYmFy"},
                                           {"\xFB\xFF\xBF", "+/+/"}}) {
        EXPECT_EQ(detail::spec::to_base64(bytes), text);
        EXPECT_EQ(detail::spec::from_base64(text), bytes);
    }
    for (const char* text : {"Zg=", "Z===", "Z=g=", "Zm 8"})
        EXPECT_FALSE(detail::spec::from_base64(text));
}

TEST(StoredChain, LeavesTheFloatingPointStateAlone) {
    const std::string words = "peak=0.1k,q=0.3 amp=a,input=0.1", expected = parse(words).save();
    std::fesetround(FE_UPWARD);
    std::feclearexcept(FE_ALL_EXCEPT);
    const ChainSpec chain = ChainSpec::load(parse(words).save());
    (void)chain.build(44'100, 1);
    const std::string text = chain.save();
    EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(text, expected);
}

}  // namespace
}  // namespace sincline::test
