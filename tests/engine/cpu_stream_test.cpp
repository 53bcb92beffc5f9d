// Every way in which the CPU can resample a stream, and what max_delay promises.
#include "engine/processors/resample/cpu_stream.hpp"

#include <gmock/gmock.h>

#include <cfenv>
#include <random>
#include <set>
#include <string>

#include "engine/processors/resample/resample_plan.hpp"
#include "tests/support/cpu_targets.hpp"
#include "tests/support/play.hpp"
#include "tests/support/reference.hpp"

namespace sincline::test {
namespace {

class StreamMethods : public OnTarget {};
INSTANTIATE_TEST_SUITE_P(On, StreamMethods, testing::ValuesIn(cpu_targets()),
                         testing::PrintToStringParamName());

constexpr double no_limit = std::numeric_limits<double>::infinity();
constexpr std::optional<double> delays[] = {std::nullopt, 0.0, 0.004, 0.03, no_limit};

const ResampleSpec method_specs[] = {{8'000, 16'000},
                                     {44'100, 48'000},
                                     {48'000, 44'100},
                                     {96'000, 8'000},
                                     {16'000, 96'000},
                                     {48'000, 24'000},
                                     {16'000, 12'347},
                                     {12'347, 48'000},
                                     {96'000, 7'919},
                                     {44'100, 44'101, Quality::best},
                                     {47'999, 16'000, Quality::best, Phase::minimum},
                                     {8'000, 11'027, Quality::fast},
                                     {384'000, 11'025},
                                     {22'050, 32'000, Quality::fast},
                                     {48'000, 16'000, Quality::fast, Phase::minimum},
                                     {44'100, 96'000, Quality::best},
                                     {96'000, 44'100, Quality::best},
                                     {32'000, 48'000, Quality::high, Phase::minimum},
                                     {88'200, 24'000, Quality::best, Phase::minimum}};

/// As in a batch, an FFT or a bridge stops what the filter leaks far into its stopband. That shows
/// in `fast`, and in the floor of minimum phase.
double limit_db(const ResampleSpec& spec) {
    if (spec.quality == Quality::fast) return -121;
    return std::max(tolerance_db(spec.quality), spec.phase == Phase::minimum ? -180.0 : -200.0);
}

struct MethodCase {
    ResampleSpec spec;
    Audio<double> input, expected;
};

const std::vector<MethodCase>& method_cases() {
    static const std::vector<MethodCase> all = [] {
        std::vector<MethodCase> made;
        for (const ResampleSpec& spec : method_specs) {
            const Frames frames = 2'500 * spec.in_rate / std::min(spec.in_rate, spec.out_rate);
            auto input = noise<double>(1 + static_cast<int>(made.size() % 3), frames);
            auto expected = reference(spec, input);
            made.push_back({spec, std::move(input), std::move(expected)});
        }
        return made;
    }();
    return all;
}

/// Layouts with the same name take the same kernels.
std::string method_of(const detail::StreamLayout& layout) {
    if (layout.blocks) return layout.blocks->shape().interpolated ? "interpolated FFT" : "FFT";
    std::string name = layout.bridge.middle.down > 1 ? "narrow tiles:" : "tiles:";
    for (const detail::TileLayout& tile : layout.tiles) {
        name += tile.partitions > 0 ? " partitions" : " depth " + std::to_string(tile.depth);
        if (tile.segments > 0) name += " in polynomials";
    }
    return name;
}

TEST_P(StreamMethods, AllMatchTheReferenceWhicheverIsCheapest) {
    for (const auto& [spec, input, expected] : method_cases()) {
        const auto plan = detail::ResamplePlan::of(spec);
        std::set<std::string> tried;
        for (const auto& layout : stream_layouts(spec, plan->timing(), 1.0)) {
            const std::string method = method_of(layout);
            if (!tried.insert(method).second) continue;
            const auto stream = detail::CpuStream::of(spec, layout, input.channels);
            if (!stream) continue;
            const auto padded = input.cut(0, input.frames() + layout.lookahead);
            const ConstAudioView in = padded.view();
            Audio<double> output{input.channels, expected.frames()};
            stream->restart(0);
            stream->run(&in, in.frames(), output.view(), output.frames());
            EXPECT_LT(error_db(output, expected), limit_db(spec))
                << describe(spec) << " by " << method;
        }
    }
}

TEST_P(StreamMethods, AnyDelayKeepsTheResponseAndTheBitsHoweverTheStreamIsCut) {
    for (const auto& [spec, input, expected] : method_cases()) {
        for (const auto max_delay : delays) {
            SCOPED_TRACE(describe(spec) + " within " + std::to_string(max_delay.value_or(-1)));
            Resampler stream{spec, {.channels = input.channels, .max_delay = max_delay}};
            const auto whole = convert(stream, input);
            EXPECT_LT(error_db(whole, expected), limit_db(spec));
            for (const Frames most : {5, 150}) {
                stream.reset();
                EXPECT_TRUE(same_bits(convert(stream, input, random_blocks(most, 3)), whole));
            }
        }
    }
}

TEST_P(StreamMethods, ASeekForgetsThePastAndKeepsThePhase) {
    for (const auto& [spec, input, expected] : method_cases()) {
        const Frames skipped = 777, first = output_length(spec, skipped);
        const auto rest = input.cut(skipped, input.frames() - skipped);
        Resampler exact{spec, {.channels = input.channels, .max_delay = 0}};
        const auto wanted = convert(exact, rest.cut(-skipped, input.frames()));
        for (const auto max_delay : delays) {
            Resampler stream{spec, {.channels = input.channels, .max_delay = max_delay}};
            convert(stream, Audio<double>{input.channels, 3'000, 1e30});
            ASSERT_EQ(stream.seek(spec.in_rate * 1'000'003 + skipped), Status::ok);
            EXPECT_LT(error_db(convert(stream, rest, random_blocks(99, 1)),
                               wanted.cut(first, wanted.frames() - first)),
                      std::max(limit_db(spec), -125.0))
                << describe(spec) << " within " << max_delay.value_or(-1);
        }
    }
}

TEST_P(StreamMethods, LongBlocksHoldThePresets) {
    for (const ResampleSpec& spec : method_specs) {
        for (const double max_delay : {0.03, no_limit}) {
            const Grade result = grade(spec, 1'700, [&](const Audio<double>& input) {
                Resampler stream{spec, {.channels = input.channels, .max_delay = max_delay}};
                return convert(stream, input);
            });
            EXPECT_LT(result.junk_db, junk_limit_db(spec.quality)) << describe(spec);
            EXPECT_LT(result.droop_db, 0.1) << describe(spec);
        }
    }
}

TEST_P(StreamMethods, TheDelayKeepsToItsLimitAndPullsAreExact) {
    for (const ResampleSpec& spec : method_specs) {
        const auto plan = detail::ResamplePlan::of(spec);
        const auto least = static_cast<double>(plan->timing().ratio.ceil(plan->timing().lookahead));
        const auto rate = static_cast<double>(spec.out_rate);
        const double added = spec.phase == Phase::linear ? 1.2e-3 : 0;
        for (const auto max_delay : delays) {
            Resampler stream{spec, {.max_delay = max_delay}};
            EXPECT_LE(stream.latency_frames(),
                      max_delay ? std::max(least, *max_delay * rate) : least + added * rate);
            const auto input = noise(1, stream.max_input_frames(9'000));
            Audio<float> output{1, 9'000};
            Frames consumed = 0;
            for (Frames at = 0; at < output.frames(); at += 45) {
                const Frames needed = stream.input_frames_for(45);
                const Progress step =
                    stream.pull(input.view().from(consumed), output.view().slice(at, 45));
                ASSERT_EQ(step.consumed, needed);
                ASSERT_EQ(step.produced, 45);
                // A pull can leave the rest of one input frame's outputs waiting.
                ASSERT_LT(stream.held_frames(), stream.latency_frames() + output_length(spec, 1));
                consumed += needed;
            }
            stream.reset();
            EXPECT_TRUE(same_bits(convert(stream, input).cut(0, output.frames()), output))
                << describe(spec) << " within " << max_delay.value_or(-1);
        }
    }
}

TEST_P(StreamMethods, EveryCommonPairAgreesWithTheFilterOfEngines) {
    constexpr std::int64_t rates[] = {8'000, 16'000, 24'000, 32'000, 44'100, 48'000, 96'000};
    for (const auto in_rate : rates) {
        for (const auto out_rate : rates) {
            const ResampleSpec spec{in_rate, out_rate};
            const auto input = noise(2, 700 * in_rate / std::min(in_rate, out_rate));
            auto stream = resampler(spec, 2), plain = polyphase(spec, 2);
            EXPECT_LT(error_db(convert(stream, input, random_blocks(64, 5)), convert(plain, input)),
                      -125)
                << describe(spec);
            EXPECT_LE(stream.latency_frames() - plain.latency_frames(), 1.2e-3 * out_rate);
            EXPECT_EQ(Resampler(spec, {.max_delay = 0}).latency_frames(), plain.latency_frames());
        }
    }
}

TEST_P(StreamMethods, SeededRatesDelaysAndCutsAgreeWithTheFilterOfEngines) {
    std::mt19937 random{19};
    const auto between = [&](double least, double most) {
        return least * std::pow(most / least, std::uniform_real_distribution{}(random));
    };
    for (int round = 0; round < 40; ++round) {
        const std::int64_t unit = round % 2 == 0 ? 1 : 1'000;
        const auto rate = [&] { return std::llround(between(2'000, 400'000)) / unit * unit; };
        const ResampleSpec spec{rate(), rate(), static_cast<Quality>(round % 3),
                                round % 5 == 0 ? Phase::minimum : Phase::linear};
        const int channels = 1 + round % 7;
        const double max_delay = between(1e-3, 1);
        SCOPED_TRACE(describe(spec) + " within " + std::to_string(max_delay));
        const auto input = noise<double>(channels, std::llround(between(1, 9'000)));
        auto plain = polyphase(spec, channels);
        const auto expected = convert(plain, input);
        for (const auto delay : {std::optional{max_delay}, std::optional<double>{}}) {
            Resampler stream{spec, {.channels = channels, .max_delay = delay}};
            const auto whole = convert(stream, input);
            ASSERT_EQ(whole.frames(), expected.frames());
            for (std::size_t i = 0; i < whole.samples.size(); ++i) {
                // Short clips are too few samples for a mean, so this bounds the peak.
                ASSERT_NEAR(whole.samples[i], expected.samples[i], 1.5e-6) << i;
            }
            stream.reset();
            EXPECT_TRUE(same_bits(convert(stream, input, random_blocks(40, round)), whole));
        }
    }
}

TEST_P(StreamMethods, BadSamplesCountAsSilenceAndRaiseNoFlag) {
    for (const int channels : {1, 2, 3}) {
        for (const auto max_delay : delays) {
            auto clean = noise(channels, 3'000), spoilt = clean;
            const float bad[] = {std::numeric_limits<float>::signaling_NaN(), -HUGE_VALF, 2e30F};
            for (std::size_t i = 0; i < 30; ++i) {
                clean.samples[97 * i] = 0;
                spoilt.samples[97 * i] = bad[i % 3];
            }
            Resampler stream{{48'000, 32'000}, {.channels = channels, .max_delay = max_delay}};
            const auto expected = convert(stream, clean);
            Audio<float> output{channels, expected.frames()};
            stream.reset();
            std::feclearexcept(FE_ALL_EXCEPT);
            Frames made = 0;
            for (Frames at = 0; at < spoilt.frames(); at += 30) {
                made += stream.push(spoilt.view().slice(at, 30), output.view().from(made)).produced;
            }
            made += stream.flush(output.view().from(made)).produced;
            EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
            EXPECT_EQ(made, expected.frames());
            EXPECT_TRUE(same_bits(output, expected));
            EXPECT_EQ(stream.bad_samples(), 30);
        }
    }
}

TEST(MaxDelay, OnlyAGivenOneAllowsBursts) {
    const ResampleSpec spec{384'000, 192'000, Quality::fast};
    const auto has_blocks = [&](std::optional<double> max_delay) {
        const auto plan = detail::ResamplePlan::of(spec);
        return std::ranges::any_of(stream_layouts(spec, plan->timing(), max_delay),
                                   [](const auto& layout) { return layout.blocks.has_value(); });
    };
    EXPECT_FALSE(has_blocks({}));
    EXPECT_TRUE(has_blocks(1.2e-3));
}

TEST(MaxDelay, MustBeATime) {
    for (const double bad : {-1e-3, std::nan("")}) {
        EXPECT_THAT([&] { Resampler({8'000, 16'000}, {.max_delay = bad}); },
                    testing::ThrowsMessage<ConfigError>(testing::HasSubstr("max_delay is")));
    }
}

}  // namespace
}  // namespace sincline::test
