// The CPU's methods for few taps and for few frames, on every instruction set.
#include <sincline/batch_chain.hpp>
#include <sincline/batch_convolver.hpp>

#include <limits>
#include <list>
#include <random>
#include <set>

#include "engine/processors/convolve/cpu_direct.hpp"
#include "engine/processors/resample/clip_planner.hpp"
#include "tests/support/cpu_targets.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/runtime.hpp"

namespace sincline::test {
namespace {

template <class T, class Batch, class Item>
Audio<T> result_of(const Batch& batch, const Item& clip, const BatchOptions& options = {}) {
    return fetch<T>(batch.run({&clip, 1}, options)[0]);
}

/// Each output sums the inputs, whose taps lie input by input.
template <class T>
Audio<double> matrix_convolution(const Audio<T>& input, const Audio<T>& taps) {
    const int outputs = taps.channels / input.channels;
    Audio<double> output{outputs, input.frames() + taps.frames() - 1};
    for (int path = 0; path < taps.channels; ++path) {
        for (Frames f = 0; f < input.frames(); ++f) {
            for (Frames k = 0; k < taps.frames(); ++k) {
                output.at(f + k, path % outputs) +=
                    static_cast<double>(input.at(f, path / outputs)) * taps.at(k, path);
            }
        }
    }
    return output;
}

/// The most taps that go directly.
Frames last_direct_taps(int inputs, int outputs, Frames frames) {
    const std::vector<detail::Wire> wires = detail::wires_for(inputs * outputs, inputs, outputs);
    detail::ConvolveJob job;
    job.inputs = inputs;
    job.outputs = outputs;
    job.clip_frames = frames;
    job.wires = wires;
    for (job.longest_taps = 1; detail::is_quicker_directly(job);) ++job.longest_taps;
    return job.longest_taps - 1;
}

class FewTaps : public OnTarget {};

INSTANTIATE_TEST_SUITE_P(On, FewTaps, testing::ValuesIn(cpu_targets()),
                         testing::PrintToStringParamName());

template <class T>
void expect_right_convolution(int inputs, int outputs, Frames frames, Frames count) {
    Audio<T> input = noise<T>(inputs, frames), taps = noise<T>(inputs * outputs, count, 2);
    for (T& sample : input.samples) sample /= 3;  // Not exact in float.
    const ConvolverClip clip{view_of(input), Taps{view_of(taps), outputs}};
    EXPECT_LT(error_db(result_of<T>(BatchConvolver{}, clip), matrix_convolution(input, taps)),
              sizeof(T) == 4 ? -120 : -280)
        << inputs << " to " << outputs << ", " << frames << " frames, " << count << " taps";
}

TEST_P(FewTaps, EveryCountMatchesTheReference) {
    for (Frames count = 1; count <= 135; ++count) {
        expect_right_convolution<float>(1, 1, 3 + count * 23, count);
        expect_right_convolution<double>(1, 1, 3'200 - count * 23, count);
    }
}

TEST_P(FewTaps, BothSidesOfTheChangeOfMethodMatchTheReference) {
    // The last two have more inputs than are held at once, and than are summed in float.
    const std::tuple<int, int, Frames> shapes[] = {{1, 1, 1},     {1, 1, 100},    {1, 1, 5'000},
                                                   {2, 2, 2'049}, {1, 20, 1'024}, {70, 2, 1'100},
                                                   {129, 1, 300}};
    for (const auto& [inputs, outputs, frames] : shapes) {
        const Frames last = last_direct_taps(inputs, outputs, frames);
        ASSERT_GT(last, 8);
        for (const Frames count : {last, last + 1}) {
            expect_right_convolution<float>(inputs, outputs, frames, count);
            expect_right_convolution<double>(inputs, outputs, frames, count);
        }
    }
}

TEST_P(FewTaps, NeitherRangesNorThreadsNorLayoutsChangeABit) {
    const auto input = noise(2, 150'000), taps = noise(1, 37, 2);
    const std::span all{taps.samples};
    // Output 1 is silent.
    const ResponsePath paths[] = {{0, 0, all}, {1, 0, all.first(5)}, {1, 2, all.last(20)}};
    const Response response{2, 3, paths, 48'000};
    const Audio<float> whole =
        result_of<float>(BatchConvolver{{.threads = 1}}, ConvolverClip{view_of(input), response});
    EXPECT_TRUE(same_bits(whole.channel(1), Audio<float>{1, whole.frames()}));
    const BatchConvolver threaded{{.threads = 3}};
    const Array planar = BatchResampler{}.run({{Clip{view_of(input), Scale{1}}}})[0];
    for (const Range range : {Range{0, 1}, {1, 150'035}, {1'023, 2'050}, {150'030, 6}}) {
        for (const bool interleaved : {false, true}) {
            const ConvolverClip clip{interleaved ? view_of(input) : planar.view(), response, range};
            EXPECT_TRUE(same_bits(result_of<float>(threaded, clip, {.interleaved = interleaved}),
                                  whole.cut(range.first, range.frames)))
                << range.first;
        }
    }
}

TEST_P(FewTaps, ALongClipsMethodDoesNotDependOnItsLength) {
    for (const Frames frames : {Frames{10'000}, Frames{10'241}, Frames{1} << 28})
        EXPECT_EQ(last_direct_taps(1, 1, frames), last_direct_taps(1, 1, 1 << 20)) << frames;
}

TEST_P(FewTaps, AChainGivesTheSameBitsFromAnExcerpt) {
    const auto input = noise(3, 9'000), taps = noise(1, 21, 2);
    const Response response = Response::of_channels(taps.view(), 48'000, 1);
    const Processor chain[] = {Processor::convolver(response), Processor::convolver(response)};
    const BatchChain batch;
    ChainClip clip{.input = view_of(input), .chain = chain};
    const Audio<float> whole = result_of<float>(batch, clip);
    const auto once =
        result_of<float>(BatchConvolver{}, ConvolverClip{view_of(input), Taps{view_of(taps)}});
    EXPECT_LT(error_db(whole.channel(2), matrix_convolution(once.channel(2), taps)), -120);

    clip.range = Range{4'096, 700};
    const Range needed = batch.input_needed(clip);
    const auto excerpt = input.cut(needed.first, needed.frames);
    clip.input = view_of(excerpt);
    clip.excerpt = {needed.first, input.frames()};
    EXPECT_TRUE(same_bits(result_of<float>(batch, clip), whole.cut(4'096, 700)));
}

TEST_P(FewTaps, ABadSampleSpoilsJustTheLengthOfTheResponse) {
    Audio<float> input = noise(1, 3'000);
    const auto taps = noise(1, 19, 2);
    input.at(1'020) = std::numeric_limits<float>::infinity();
    const auto output =
        result_of<float>(BatchConvolver{}, ConvolverClip{view_of(input), Taps{view_of(taps)}});
    for (Frames f = 0; f < output.frames(); ++f)
        ASSERT_EQ(std::isfinite(output.at(f)), f < 1'020 || f >= 1'039) << f;
}

class FewFrames : public OnTarget {};

INSTANTIATE_TEST_SUITE_P(On, FewFrames, testing::ValuesIn(cpu_targets()),
                         testing::PrintToStringParamName());

constexpr ResampleSpec short_specs[] = {{48'000, 16'000},
                                        {44'100, 48'000},
                                        {44'100, 16'000, Quality::high, Phase::minimum},
                                        {8'000, 48'000, Quality::fast},
                                        {48'000, 44'100, Quality::fast},
                                        {96'000, 8'000},
                                        {16'000, 12'347},
                                        {3, 2, Quality::best},
                                        {1, 2, Quality::high, Phase::minimum}};

Rates rates_of(const ResampleSpec& spec) {
    return {static_cast<double>(spec.in_rate), static_cast<double>(spec.out_rate)};
}

/// The lengths on both sides of each change of method or of block.
std::set<Frames> lengths_at_changes(const ResampleSpec& spec) {
    detail::ClipPlanner planner{{spec.quality, spec.phase}};
    const auto ratio = detail::Fraction::reduced(spec.out_rate, spec.in_rate);
    const auto method = [&](Frames frames) {
        const detail::ClipMethod chosen = planner.choose(ratio, frames);
        if (chosen.by_matrix) return std::pair{detail::BlockShape{}, Frames{0}};
        return std::pair{chosen.layout.shape(), chosen.layout.block_frames()};
    };
    const Frames block = detail::BlockLayout{ratio, {spec.quality, spec.phase}}.block_frames();
    std::set<Frames> lengths{1, 65, block, block + 1};
    for (Frames frames = 1; frames < block; ++frames) {
        if (method(frames) != method(frames + 1)) lengths.insert({frames, frames + 1});
    }
    return lengths;
}

TEST_P(FewFrames, BothSidesOfEveryChangeOfMethodAgreeWithALongClip) {
    for (const ResampleSpec& spec : short_specs) {
        const BatchResampler batch{{spec.quality, spec.phase}};
        const std::set<Frames> lengths = lengths_at_changes(spec);
        for (const Frames frames : lengths) {
            const auto input = noise<double>(1, frames), padded = input.cut(0, *lengths.rbegin());
            const auto got = result_of<double>(batch, Clip{view_of(input), rates_of(spec)});
            // The reference is slow, and other tests hold long clips to it.
            const auto expected =
                frames < 700 ? reference(spec, input)
                             : result_of<double>(batch, Clip{view_of(padded), rates_of(spec)})
                                   .cut(0, got.frames());
            const double limit = spec.quality == Quality::fast   ? -120
                                 : spec.quality == Quality::high ? -126
                                                                 : -175;
            EXPECT_LT(error_db(got, expected), limit) << describe(spec) << ", " << frames;
        }
    }
}

TEST_P(FewFrames, ARowHasTheSameBitsInAnyCompanyAndRange) {
    std::mt19937 random{8};
    for (const ResampleSpec& spec : short_specs) {
        const BatchResampler batch{{.quality = spec.quality, .phase = spec.phase, .threads = 2}};
        std::list<Audio<float>> inputs, excerpts;
        std::vector<Clip> clips;
        for (int i = 0; i < 24; ++i) {
            const Frames frames = 1 + static_cast<Frames>(random() % (i % 4 == 0 ? 1'500 : 250));
            auto& input = inputs.emplace_back(noise(i == 5 ? 37 : 1 + i % 3, frames, i));
            // Sums that underflow leave zeros of either sign.
            for (float& sample : input.samples) sample *= i % 5 == 1 ? 4e-38F : 1;
            Clip clip{view_of(input), rates_of(spec)};
            const Frames length = output_frames(clip.conversion, frames);
            const auto first = static_cast<Frames>(i % 2 * (random() % length));
            clip.range = Range{first, 1 + static_cast<Frames>(random() % (length - first))};
            const Range needed = batch.input_needed(clip);
            clip.input = view_of(excerpts.emplace_back(input.cut(needed.first, needed.frames)));
            clip.excerpt = {needed.first, frames};
            clips.push_back(clip);
        }
        const std::vector<Array> results = batch.run(clips, {.interleaved = true});
        std::size_t i = 0;
        for (const Audio<float>& input : inputs) {
            const Range range = clips[i].range.value_or(Range{});
            const auto together = fetch<float>(results[i++]);
            for (const int row : {0, input.channels - 1}) {
                const auto one = input.channel(row);
                const auto alone = result_of<float>(batch, Clip{view_of(one), rates_of(spec)});
                EXPECT_TRUE(same_bits(together.channel(row), alone.cut(range.first, range.frames)))
                    << describe(spec) << ", clip " << i;
            }
        }
    }
}

TEST_P(FewFrames, DrawnLengthsAndRatiosMatchTheReference) {
    std::mt19937 random{21};
    for (int i = 0; i < 60; ++i) {
        const auto term = [&] { return 1 + static_cast<std::int64_t>(random() % 10); };
        const ResampleSpec spec{term(), term(), i % 3 == 0 ? Quality::fast : Quality::high,
                                i % 4 == 1 ? Phase::minimum : Phase::linear};
        if (spec.in_rate == spec.out_rate) continue;
        const auto input = noise<double>(1, 20 + static_cast<Frames>(random() % 700), i);
        const BatchResampler batch{{spec.quality, spec.phase}};
        EXPECT_LT(error_db(result_of<double>(batch, Clip{view_of(input), rates_of(spec)}),
                           reference(spec, input)),
                  -120)
            << describe(spec) << ", " << input.frames();
    }
}

TEST_P(FewFrames, AChainsConversionGivesABatchsBits) {
    for (const Frames frames : {90, 400, 1'300}) {
        const auto input = noise(2, frames);
        const Rates rates{48'000, 16'000};
        const ChainClip chained{.input = view_of(input), .conversion = rates};
        EXPECT_TRUE(same_bits(result_of<float>(BatchChain{}, chained),
                              result_of<float>(BatchResampler{}, Clip{view_of(input), rates})))
            << frames;
    }
}

TEST_P(FewFrames, ABadSampleSpoilsOnlyWhatTheFilterReaches) {
    const BatchResampler batch{{Quality::fast}};
    for (const Frames frames : {120, 900}) {
        Audio<float> input = noise(3, frames);
        input.at(10, 1) = 0;
        const Clip clip{view_of(input), Rates{44'100, 48'000}};
        const auto clean = result_of<float>(batch, clip);
        input.at(10, 1) = std::numeric_limits<float>::quiet_NaN();
        const auto output = result_of<float>(batch, clip);
        EXPECT_TRUE(std::isnan(output.at(11, 1)));
        // The filter reaches 30 frames each way, and the interpolator a few more.
        const Frames rest = output.frames() - 50;
        EXPECT_LT(error_db(output.channel(1).cut(50, rest), clean.channel(1).cut(50, rest)), -118);
        for (const int row : {0, 2})
            EXPECT_TRUE(same_bits(output.channel(row), clean.channel(row)));
    }
}

}  // namespace
}  // namespace sincline::test
