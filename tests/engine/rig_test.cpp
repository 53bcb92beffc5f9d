// Which steps a rig has, and that it sounds like those steps chained by hand.
#include <gmock/gmock.h>
#include <sincline/rig.hpp>

#include "tests/support/amp_models.hpp"
#include "tests/support/play.hpp"
#include "tests/support/responses.hpp"

namespace sincline::test {
namespace {

using testing::ElementsAre;

/// Each rate that the audio is changed to.
std::vector<std::int64_t> rates_of(const Rig& rig) {
    std::vector<std::int64_t> rates;
    rates.reserve(rig.rate_changes.size());
    for (const ResampleSpec& change : rig.rate_changes) rates.push_back(change.out_rate);
    return rates;
}

void expect_same_sound(const Rig& rig, const std::vector<Processor>& chain) {
    const EngineConfig config{.channels = 1, .backend = Backend::cpu, .direct_on_cpu = true};
    Engine made{rig.chain, config}, by_hand{chain, config};
    EXPECT_EQ(made.latency_frames(), by_hand.latency_frames());
    EXPECT_EQ(made.tail_frames(), by_hand.tail_frames());
    const Audio<float> input = noise(1, 2'000, 3);
    EXPECT_EQ(play(made, input, blocks_of(100), Caller::offline).samples,
              play(by_hand, input, blocks_of(100), Caller::offline).samples);
}

class Rigs : public testing::Test {
protected:
    const AmpModel model = AmpModel::parse(nam::wavenet());  // At 48 kHz, as is the cabinet.
    const Response cabinet = random_response(1, 1, 200);
};

TEST_F(Rigs, TheCabinetFollowsTheAmpAtTheModelsRate) {
    for (const std::int64_t rate : {44'100, 48'000}) {
        const Rig rig = make_rig({.in_rate = rate, .model = model, .cabinet = cabinet});
        const int before = rate == 48'000 ? 0 : 1;
        EXPECT_EQ(std::ssize(rig.chain), 2 + 2 * before);
        EXPECT_EQ(rig.amp, before);
        EXPECT_EQ(rig.cabinet, before + 1);
        expect_same_sound(
            rig, Processor::at_rate(rate, {Processor::amp(model), Processor::convolver(cabinet)}));
    }
}

TEST_F(Rigs, OnlyTheAmpIsOversampled) {
    RigSettings settings{.in_rate = 44'100, .model = model, .cabinet = cabinet, .oversampling = 4};
    const Rig rig = make_rig(settings);
    EXPECT_THAT(rates_of(rig), ElementsAre(192'000, 48'000, 44'100));
    expect_same_sound(
        rig,
        {Processor::resampler({44'100, 192'000}), Processor::oversampled_amp(model, 4),
         Processor::resampler({192'000, 48'000}), Processor::convolver(cabinet.at_rate(48'000)),
         Processor::resampler({48'000, 44'100})});
    for (const int factor : {0, max_oversampling + 1}) {
        settings.oversampling = factor;
        EXPECT_THROW(std::ignore = make_rig(settings), ConfigError);
    }
}

TEST_F(Rigs, TheAudioPassesThroughEachRateThatIsNamed) {
    const Rig rig = make_rig({.in_rate = 44'100,
                              .out_rate = 32'000,
                              .model = model,
                              .cabinet = cabinet,
                              .via_rate = 8'000,
                              .cabinet_rate = 16'000,
                              .quality = Quality::fast,
                              .phase = Phase::minimum});
    EXPECT_THAT(rates_of(rig), ElementsAre(8'000, 48'000, 16'000, 32'000));
    const auto change = [](std::int64_t from, std::int64_t to) {
        return Processor::resampler({from, to, Quality::fast, Phase::minimum});
    };
    expect_same_sound(rig, {change(44'100, 8'000), change(8'000, 48'000), Processor::amp(model),
                            change(48'000, 16'000), Processor::convolver(cabinet.at_rate(16'000)),
                            change(16'000, 32'000)});
}

TEST_F(Rigs, WithNoModelTheCabinetRunsAtTheOutputsRate) {
    const Rig rig = make_rig({.in_rate = 8'000, .out_rate = 44'100, .cabinet = cabinet});
    EXPECT_THAT(rates_of(rig), ElementsAre(44'100));
    EXPECT_EQ(rig.amp, -1);
    EXPECT_EQ(rig.cabinet, 1);
}

TEST_F(Rigs, AnEmptyOnePassesTheAudioOn) {
    const Rig rig = make_rig({.in_rate = 8'000});
    EXPECT_THAT(rates_of(rig), ElementsAre());
    expect_same_sound(rig, {Processor::resampler({8'000, 8'000})});
}

TEST_F(Rigs, ABadRateIsRefused) {
    EXPECT_THROW(std::ignore = make_rig({}), ConfigError);
    EXPECT_THROW(std::ignore = make_rig({.model = model}), ConfigError);
    EXPECT_THROW(std::ignore = make_rig({.in_rate = 8'000, .via_rate = -1}), ConfigError);
}

}  // namespace
}  // namespace sincline::test
