// What every resampling kernel must compute.
#include "engine/processors/resample/resample_plan.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"
#include "tests/support/reference.hpp"

namespace sincline::test {
namespace {

constexpr Quality qualities[] = {Quality::fast, Quality::high, Quality::best};

struct Case {
    ResampleSpec spec;
    Audio<double> input, expected;
};

/// Rates of every kind: common, coprime, tiny, huge, and the largest ratios. The reference is
/// slow, so all kernels share its results.
const std::vector<Case>& cases() {
    static const std::vector<Case> all = [] {
        std::vector<ResampleSpec> specs = {{44'100, 48'000},
                                           {48'000, 16'000},
                                           {16'000, 12'347},
                                           {12'347, 44'100},
                                           {1, 2},
                                           {11'999'999, 12'000'000},
                                           {1024, 1},
                                           {1, 1024},
                                           {11'999'999, 11'731},
                                           {192'000, 8'000, Quality::best},
                                           {48'000, 44'101, Quality::best},
                                           {44'100, 48'000, Quality::high, Phase::minimum},
                                           {16'000, 12'347, Quality::best, Phase::minimum}};
        std::mt19937 random{5};
        std::uniform_int_distribution<std::int64_t> rate{4'000, 96'000};
        for (int i = 0; i < 9; ++i) specs.push_back({rate(random), rate(random), qualities[i % 3]});
        std::vector<Case> made;
        for (const ResampleSpec& spec : specs) {
            const Frames outputs =
                std::clamp<Frames>(30'000 * spec.out_rate / spec.in_rate, 1, 900);
            const Frames frames = std::max<Frames>(outputs * spec.in_rate / spec.out_rate, 5);
            auto input = noise<double>(1 + static_cast<int>(made.size() * 5 % 15), frames);
            auto expected = reference(spec, input);
            made.push_back({spec, std::move(input), std::move(expected)});
        }
        return made;
    }();
    return all;
}

TEST_P(EveryKernel, MatchesTheReference) {
    for (const Case& test : cases()) {
        auto stream = resampler(test.spec, test.input.channels);
        EXPECT_LT(error_db(convert(stream, test.input), test.expected),
                  tolerance_db(test.spec.quality))
            << describe(test.spec);
        EXPECT_EQ(stream.backend(), GetParam().backend);
    }
}

TEST_P(EveryKernel, TheFilterOfEnginesMatchesTheReferenceHoweverItIsCut) {
    if (GetParam().backend != Backend::cpu) GTEST_SKIP() << "a GPU's Resampler has no other";
    for (const Case& test : cases()) {
        auto stream = polyphase(test.spec, test.input.channels);
        const auto whole = convert(stream, test.input);
        EXPECT_LT(error_db(whole, test.expected), tolerance_db(test.spec.quality))
            << describe(test.spec);
        stream.reset();
        EXPECT_TRUE(same_bits(convert(stream, test.input, random_blocks(70, 3)), whole))
            << describe(test.spec);
    }
}

TEST_P(EveryKernel, GivesTheSameBitsHoweverTheStreamIsCut) {
    for (const Case& test : cases()) {
        auto stream = resampler(test.spec, test.input.channels);
        const auto whole = convert(stream, test.input);
        for (const Frames most : {3, 70, 700}) {
            stream.reset();
            EXPECT_TRUE(same_bits(convert(stream, test.input, random_blocks(most, 3)), whole))
                << describe(test.spec) << " in blocks of up to " << most;
        }
    }
}

TEST_P(EveryKernel, KeepsItsBitsOverALongStream) {
    // Longer than any ring, and than a GPU's largest step.
    for (const ResampleSpec spec : {ResampleSpec{44'100, 48'000}, ResampleSpec{16'000, 12'347}}) {
        const auto input = noise(2, 140'000);
        auto stream = resampler(spec, 2);
        const auto whole = convert(stream, input);
        stream.reset();
        EXPECT_TRUE(same_bits(convert(stream, input, random_blocks(999, 4)), whole));
    }
}

TEST_P(EveryKernel, AChannelDoesNotDependOnItsNeighbours) {
    for (const ResampleSpec spec : {ResampleSpec{48'000, 44'100}, ResampleSpec{16'000, 12'347},
                                    ResampleSpec{192'000, 8'000}}) {
        const auto input = noise(15, 5'000);
        auto all = resampler(spec, input.channels);
        const auto together = convert(all, input);
        for (const int c : {0, 9, 13, 14}) {
            auto mono = resampler(spec);
            EXPECT_TRUE(same_bits(convert(mono, input.channel(c)), together.channel(c)))
                << describe(spec) << ", channel " << c;
        }
    }
}

TEST_P(EveryKernel, AgreesWithTheCpuOnTheMostChannels) {
    const ResampleSpec spec{44'100, 48'000};
    const auto input = noise(max_channels, 400);
    auto stream = resampler(spec, max_channels);
    const auto output = convert(stream, input, blocks_of(64));
    TearDown();
    Resampler cpu{spec, {.channels = max_channels}};
    EXPECT_LT(error_db(output, convert(cpu, input)), -120);
}

class Presets : public OnTarget {
protected:
    static void expect_to_hold(const ResampleSpec& spec) {
        // The fit begins 3/8 of the way in, once the filter is full.
        const Frames length = spec.quality == Quality::best ? 1'700 : 600;
        const Grade result = grade(spec, length, [&](const Audio<double>& input) {
            auto stream = resampler(spec, input.channels);
            return convert(stream, input);
        });
        EXPECT_LT(result.junk_db, junk_limit_db(spec.quality)) << describe(spec);
        EXPECT_LT(result.droop_db, 0.1) << describe(spec);
        if (spec.phase == Phase::linear) {
            EXPECT_LT(result.offset, 1e-3) << describe(spec);
        }
    }
};

TEST_P(Presets, HoldAtCommonAndCoprimeRates) {
    const std::pair<int, int> pairs[] = {{44'100, 48'000}, {48'000, 44'100}, {48'000, 16'000},
                                         {44'100, 16'000}, {16'000, 12'347}, {192'000, 8'000},
                                         {8'000, 44'101}};
    for (const auto& [in_rate, out_rate] : pairs) {
        for (const Quality quality : qualities) {
            expect_to_hold({in_rate, out_rate, quality, Phase::linear});
            expect_to_hold({in_rate, out_rate, quality, Phase::minimum});
        }
    }
}

TEST_P(Presets, HoldAtTheLargestRatios) {
    expect_to_hold({1024, 1});
    expect_to_hold({1, 1024});
    expect_to_hold({11'999'999, 11'731, Quality::fast});
}

INSTANTIATE_TEST_SUITE_P(On, Presets, testing::ValuesIn(kernel_targets()),
                         testing::PrintToStringParamName());

TEST(ResamplePlan, CoprimeRatesCostNoHugeTableAndNoExtraDelay) {
    for (const ResampleSpec spec :
         {ResampleSpec{11'999'999, 12'000'000}, ResampleSpec{11'999'999, 11'731},
          ResampleSpec{11'731, 11'999'999}, ResampleSpec{2'729, 2'730}, ResampleSpec{3'071, 3}}) {
        const auto plan = detail::ResamplePlan::of(spec);
        EXPECT_LT(plan->constants().size(), 4'000'000U) << describe(spec);
        const Frames higher = std::max(spec.in_rate, spec.out_rate);
        const Frames lower = std::min(spec.in_rate, spec.out_rate);
        const Frames in_frames = spec.in_rate == lower ? 96 : (96 * higher + lower - 1) / lower;
        EXPECT_EQ(plan->timing().lookahead, in_frames) << describe(spec);
    }
}

TEST(ResamplePlan, IsSharedWhileItIsUsed) {
    auto plan = detail::ResamplePlan::of({22'050, 16'001});
    EXPECT_EQ(plan, detail::ResamplePlan::of({22'050, 16'001}));
    const std::weak_ptr watcher = plan;
    plan.reset();
    EXPECT_TRUE(watcher.expired());
}

}  // namespace
}  // namespace sincline::test
