// Filters: their responses, precision and sweeps, and long clips in pieces.
#include <gmock/gmock.h>
#include <sincline/batch_chain.hpp>

#include <array>

#include "engine/core/access.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/filter_reference.hpp"
#include "tests/support/play.hpp"
#include "tests/support/runtime.hpp"

namespace sincline::test {
namespace {

using enum FilterKind;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::int64_t rate = 48'000;
constexpr FilterKind kinds[] = {lowpass,  highpass,  bandpass, notch,    peak,
                                lowshelf, highshelf, lowpass1, highpass1};

/// The Cookbook's b0, b1, b2, a0, a1 and a2.
std::array<double, 6> cookbook(const FilterSpec& spec) {
    const double w = 2 * std::numbers::pi * spec.hz / rate, c = std::cos(w), s = std::sin(w);
    const double alpha = s / (2 * spec.q), a = std::pow(10, spec.db / 40.0);
    const double p = a + 1, m = a - 1, r = 2 * std::sqrt(a) * alpha;
    const std::array<double, 6> of_kind[] = {
        {(1 - c) / 2, 1 - c, (1 - c) / 2, 1 + alpha, -2 * c, 1 - alpha},
        {(1 + c) / 2, -1 - c, (1 + c) / 2, 1 + alpha, -2 * c, 1 - alpha},
        {alpha, 0, -alpha, 1 + alpha, -2 * c, 1 - alpha},
        {1, -2 * c, 1, 1 + alpha, -2 * c, 1 - alpha},
        {1 + alpha * a, -2 * c, 1 - alpha * a, 1 + alpha / a, -2 * c, 1 - alpha / a},
        {a * (p - m * c + r), 2 * a * (m - p * c), a * (p - m * c - r), p + m * c + r,
         -2 * (m + p * c), p + m * c - r},
        {a * (p + m * c + r), -2 * a * (m + p * c), a * (p + m * c - r), p - m * c + r,
         2 * (m - p * c), p - m * c - r},
        {s, s, 0, s + c + 1, s - c - 1, 0},
        {1 + c, -1 - c, 0, s + c + 1, s - c - 1, 0}};
    return of_kind[static_cast<int>(spec.kind)];
}

/// Each channel through `filter`, after silence.
template <class Filter>
Audio<double> each_channel(const Audio<float>& input, Filter filter) {
    Audio<double> output{input.channels, input.frames()};
    for (int c = 0; c < input.channels; ++c) {
        std::vector<double> row{0};
        for (Frames f = 0; f < input.frames(); ++f) row.push_back(input.at(f, c));
        row = filter(row);
        for (Frames f = 0; f < input.frames(); ++f) output.at(f, c) = row[f + 1];
    }
    return output;
}

Audio<double> reference(const FilterSpec& spec, const Audio<float>& input, double at = rate) {
    return each_channel(input, [&](const auto& row) { return filter_reference(spec, at, row); });
}

Audio<float> batch(Backend backend, const Processor& filter, const Audio<float>& input,
                   std::optional<Range> range = {}, ChainState* state = nullptr) {
    const ChainClip clips[] = {
        {view_of(input), {&filter, 1}, range.value_or(Range{0, input.frames()}), {}, state}};
    return fetch<float>(BatchChain{{.backend = backend}}.run(clips).front());
}

TEST(Filter, TheReferenceIsTheCookbooks) {
    const auto input = noise(1, 2'000);
    for (const FilterKind kind : kinds) {
        for (const FilterSpec spec : {FilterSpec{kind, 200, 5, 9}, {kind, 19'000, 0.3F, -20}}) {
            const auto direct_form = [k = cookbook(spec)](const std::vector<double>& x) {
                std::vector<double> y(x.size());
                for (std::size_t i = 1; i < x.size(); ++i) {
                    const std::size_t older = std::max<std::size_t>(i, 2) - 2;
                    y[i] = (k[0] * x[i] + k[1] * x[i - 1] + k[2] * x[older] - k[4] * y[i - 1] -
                            k[5] * y[older]) /
                           k[3];
                }
                return y;
            };
            EXPECT_LT(error_db(reference(spec, input), each_channel(input, direct_form)), -200)
                << static_cast<int>(kind);
        }
    }
}

TEST(Filter, HasTheParametersThatItsKindUses) {
    const auto names = [](FilterKind kind) {
        const Processor filter = Processor::filter(rate, {kind});
        std::string all;
        for (const Parameter& each : filter.parameters()) all += each.name + " ";
        return all;
    };
    EXPECT_EQ(names(highpass1), "hz ");
    EXPECT_EQ(names(notch), "hz q ");
    EXPECT_EQ(names(peak), "hz q db ");
    EXPECT_EQ(names(highshelf), "hz q db ");
}

TEST(Filter, ErrorsNameTheSettingAndItsRange) {
    const std::pair<FilterSpec, const char*> cases[] = {
        {{lowpass, 24'000}, "hz must be from 1 to below 24000, which is half the rate"},
        {{lowpass, 0.5F}, "hz is 0.5; it must be from 1 to 24000"},
        {{lowpass, NAN}, "hz is nan"},
        {{lowpass, 100, 0}, "q is 0; it must be from 0.025 to 100"},
        {{peak, 100, 1, 61}, "db is 61; it must be from -60 to 60"},
        {{std::bit_cast<FilterKind>(std::uint8_t{9})}, "kind"}};
    for (const auto& each : cases) {
        EXPECT_THAT([&] { return Processor::filter(rate, each.first); },
                    ThrowsMessage<ConfigError>(HasSubstr(each.second)));
    }
    Engine engine{{Processor::filter(rate, {})}, {.backend = Backend::cpu}};
    EXPECT_EQ(engine.set_parameter({.value = 24'000}), Status::bad_parameter);
}

TEST(Filter, ItsTailIsItsRingOut) {
    const auto tail = [](const FilterSpec& spec) {
        const Processor filter = Processor::filter(rate, spec);
        return BatchChain::output_shape({view_of(noise(1, 1)), {&filter, 1}}).tail_frames;
    };
    for (const FilterKind kind : kinds) {
        for (const FilterSpec spec : {FilterSpec{kind, 300, 9, 12}, {kind, 20'000, 0.1F, -12}}) {
            Audio<float> click{1, 2 * tail(spec)};
            click.at(0) = 1;
            const auto response = reference(spec, click);
            const auto peak_from = [&](Frames first) {
                const auto rest = response.cut(first, click.frames());
                return std::abs(rest.at(loudest_frame(rest)));
            };
            // Its envelope falls by 120 dB, but begins above the peak.
            EXPECT_LT(peak_from(tail(spec)), 1e-5 * peak_from(0));
            EXPECT_GT(peak_from(tail(spec) / 4), 1e-6 * peak_from(0));
        }
    }
    EXPECT_EQ(tail({bandpass, 1, 100}), 10 * rate);
}

class Filters : public OnTarget {
protected:
    [[nodiscard]] static Backend backend() { return GetParam().backend; }

    [[nodiscard]] static Audio<float> live(const Processor& filter, const Audio<float>& input,
                                           const std::vector<ParameterChange>& changes = {},
                                           const Blocks& blocks = blocks_of(2'000)) {
        Engine engine{{filter}, on_target({.channels = input.channels, .block_frames = 2'048})};
        for (const ParameterChange& change : changes)
            EXPECT_EQ(engine.set_parameter(change), Status::ok);
        auto output = play(engine, input, blocks, Caller::offline);
        EXPECT_EQ(engine.backend(), backend());
        return output;
    }

    static void expect_precise(const FilterSpec& spec, std::int64_t at, const Audio<float>& input,
                               double most_db = -115) {
        SCOPED_TRACE(testing::Message{} << static_cast<int>(spec.kind) << " at " << spec.hz);
        const Processor filter = Processor::filter(at, spec);
        const auto expected = reference(spec, input, static_cast<double>(at));
        // The promise is -100 dB.
        EXPECT_LT(error_db(batch(backend(), filter, input), expected), most_db);
        EXPECT_LT(error_db(live(filter, input), expected), most_db);
    }
};

INSTANTIATE_TEST_SUITE_P(On, Filters, testing::ValuesIn(kernel_targets()),
                         [](const auto& each) { return each.param.name; });

TEST_P(Filters, EveryKindGivesTheReference) {
    for (const FilterKind kind : kinds) {
        expect_precise({kind, 20, 0.7071F, 12}, rate, noise(1, 9'000));
        expect_precise({kind, 23'000, 0.025F, -60}, rate, noise(3, 1'001));
        expect_precise({kind, 9'000.3F, 100, 60}, rate, noise(1, 9'000));
    }
}

TEST_P(Filters, KeepTheirPrecisionAtTheExtremes) {
    // A tone at the resonance shows an error in frequency, and an offset a state that sticks.
    Audio<float> input = noise(1, 300'000);
    for (const std::int64_t at : {192'000, 768'000}) {
        const auto tone = tones<float>({20.0 / static_cast<double>(at)}, input.frames());
        Audio<float> both = tone;
        for (Frames f = 0; f < input.frames(); ++f) both.at(f) += 0.3F + 0.1F * input.at(f);
        expect_precise({notch, 20, 100}, at, both);
        expect_precise({highpass, 20}, at, both);
        expect_precise({lowpass, 20, 100}, at, input);
    }
    expect_precise({highpass, 23'990, 100}, rate, noise(1, 20'000), -105);
    expect_precise({bandpass, 9'000.3F, 100}, rate, tones<float>({9'000.3 / rate}, 20'000));
}

/// Short enough for a simulator.
TEST_P(Filters, ChannelsAreEachTheirOwn) {
    expect_precise({peak, 500, 2, 6}, rate, noise(3, 300));
}

TEST_P(Filters, TakeMoreChannelsThanAGroupHolds) {
    expect_precise({peak, 500, 2, 6}, rate, noise(130, 300));
}

TEST_P(Filters, FollowTheirParametersFrameByFrame) {
    const auto input = noise(34, 1'500);
    // The rows begin with the silent frame before the input.
    const auto glide = [](double from, double to, double begin, double frames) {
        std::vector<double> values;
        for (int f = -1; f < 1'500; ++f)
            values.push_back(std::lerp(from, to, std::clamp((f - begin) / frames, 0.0, 1.0)));
        return values;
    };
    std::vector<double> hz = glide(std::log(100), std::log(9'000), 101, 960);
    for (double& each : hz) each = std::exp(each);
    for (const FilterKind kind : kinds) {
        const Processor filter = Processor::filter(rate, {kind, 100, 1, 6});
        std::vector<ParameterChange> changes{
            {0, 0, 9'000, 101}, {0, 1, 4, 1'203, 0}, {0, 2, -9, 1'301, 50}};
        changes.resize(filter.parameters().size());
        const auto output = live(filter, input, changes, random_blocks(300, 1));
        const auto expected = each_channel(input, [&](const auto& row) {
            return filter_reference(kind, rate, row, hz, glide(1, 4, 1'202, 1),
                                    glide(6, -9, 1'301, 50));
        });
        EXPECT_LT(error_db(output, expected), -115) << static_cast<int>(kind);
        EXPECT_TRUE(same_bits(output, live(filter, input, changes)));
    }
}

TEST_P(Filters, AChangeToTheSameValueChangesNoBit) {
    const Processor filter = Processor::filter(rate, {peak, 333, 3, 7});
    const auto input = noise(2, 3'000);
    EXPECT_TRUE(same_bits(live(filter, input, {{0, 0, 333, 700}, {0, 2, 7, 900}}, blocks_of(100)),
                          live(filter, input)));
}

TEST_P(Filters, StayStableWhenTheirParametersJump) {
    std::mt19937 random{3};
    std::vector<ParameterChange> changes;
    for (Frames frame = 0; frame < 6'000; frame += 3) {
        changes.push_back({0, 0, random() % 2 == 0 ? 1 : std::nextafter(24'000.F, 0.F), frame, 0});
        changes.push_back({0, 1, random() % 2 == 0 ? 0.025F : 100, frame + 1, 0});
    }
    const auto output = live(Processor::filter(rate, {}), noise(1, 6'000), changes);
    // A direct form would overflow.
    EXPECT_TRUE(all_finite(output));
    EXPECT_LT(std::abs(output.at(loudest_frame(output))), 100);
}

TEST_P(Filters, AJumpInFrequencyDoesNotClick) {
    const auto input = tones<float>({50.0 / rate}, 6'000);
    const auto output = live(Processor::filter(rate, {lowpass, 8'000}), input,
                             {{0, 0, 500, 2'100, 0}, {0, 0, 4'000, 4'300}});
    for (Frames f = 1'000; f < input.frames(); ++f) {
        // The tone's own steps reach 0.006, and its second differences 0.00004.
        ASSERT_LT(std::abs(output.at(f) - output.at(f - 1)), 0.01) << f;
        ASSERT_TRUE(f < 2'200 ||
                    std::abs(output.at(f) - 2 * output.at(f - 1) + output.at(f - 2)) < 1e-4);
    }
}

TEST_P(Filters, RecoverFromAHugeInput) {
    const FilterSpec spec{peak, 12'000, 1, 60};
    Audio<float> input = noise(1, 12'000);
    for (Frames f = 0; f < 1'000; ++f) input.at(f) = f % 4 < 2 ? max_sample : -max_sample;
    input.at(5) = NAN;
    const auto output = live(Processor::filter(rate, spec), input);
    input.at(5) = 0;
    EXPECT_TRUE(all_finite(output));
    EXPECT_LT(error_db(output.cut(11'000, 1'000), reference(spec, input).cut(11'000, 1'000)), -100);
}

TEST_P(Filters, AClipsNanSpoilsOnlyWhatFollows) {
    const Processor filter = Processor::filter(rate, {});
    Audio<float> input = noise(1, 1'000);
    const auto clean = batch(backend(), filter, input);
    input.at(301) = NAN;
    const auto output = batch(backend(), filter, input);
    EXPECT_TRUE(same_bits(output.cut(0, 301), clean.cut(0, 301)));
    for (Frames f = 301; f < 1'000; ++f) ASSERT_TRUE(std::isnan(output.at(f))) << f;
}

TEST_P(Filters, NoCutChangesALongClip) {
    const FilterSpec spec{peak, 2, 20, 12};
    const Processor filter = Processor::filter(rate, spec);
    const auto input = noise(2, 410'000);
    const auto whole = batch(backend(), filter, input);
    EXPECT_LT(error_db(whole, reference(spec, input)), -115);
    ChainState own, shared;
    Frames begin = 0;
    int piece = 0;
    // On, beside and between the edges of each level of a GPU's scan.
    for (const Frames end : {3, 5, 128, 129, 4'095, 4'096, 9'000, 20'001, 131'072, 131'080, 131'081,
                             140'000, 400'003, 410'000}) {
        const Range range{begin, end - begin};
        const auto expected = whole.cut(range.first, range.frames);
        EXPECT_TRUE(same_bits(batch(backend(), filter, input, range, &own), expected)) << end;
        const Backend each = ++piece % 3 == 0 ? Backend::cpu : backend();
        EXPECT_LT(error_db(batch(each, filter, input, range, &shared), expected), -115) << end;
        begin = end;
    }
}

TEST_P(Filters, EachClipOfABatchHasItsOwnSettings) {
    std::vector<Processor> filters;
    std::vector<Audio<float>> inputs;
    std::vector<ChainClip> clips(40);
    for (int i = 0; i < 40; ++i) {
        filters.push_back(Processor::filter(rate, {kinds[i % 9], 50.F + 300.F * i, 2, 5}));
        inputs.push_back(noise(1 + i % 3, 1 + 277 * i, i));
    }
    for (int i = 0; i < 40; ++i) clips[i] = {view_of(inputs[i]), {&filters[i], 1}};
    const std::vector<Array> results = BatchChain{{.backend = backend()}}.run(clips);
    for (int i = 0; i < 40; ++i) {
        const auto output = fetch<float>(results[i]);
        const FilterSpec spec{kinds[i % 9], 50.F + 300.F * i, 2, 5};
        EXPECT_LT(error_db(output, reference(spec, inputs[i].cut(0, output.frames()))), -115) << i;
    }
}

TEST_P(EveryClipKernel, AFiltersBitsDependOnNeitherLaunchesNorWavesNorAlignment) {
    const FilterSpec spec{lowshelf, 40, 3, 9};
    const std::vector chain(2, Processor::filter(rate, spec));
    // An odd length puts each row elsewhere in a line of memory.
    const auto mono = noise(1, 20'001);
    Audio<float> input{33, mono.frames()};
    for (Frames f = 0; f < mono.frames(); ++f) std::fill_n(&input.at(f), 33, mono.at(f));
    const ChainClip clips[] = {{placed(input), chain, Range{0, mono.frames()}}};
    const auto run = [&](std::optional<std::int64_t> wave_bytes) {
        return fetch<float>(detail::Access::chain_on(runtime_, {}, wave_bytes).run(clips).front());
    };
    const auto output = run({});
    const auto twice = [&](const std::vector<double>& row) {
        return filter_reference(spec, rate, filter_reference(spec, rate, row));
    };
    EXPECT_LT(error_db(output.channel(0), each_channel(mono, twice)), -115);
    for (int c = 1; c < 33; ++c) ASSERT_TRUE(same_bits(output.channel(c), output.channel(0))) << c;
    EXPECT_TRUE(same_bits(run(50'000), output));
}

}  // namespace
}  // namespace sincline::test
