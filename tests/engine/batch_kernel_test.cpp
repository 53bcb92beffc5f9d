// What a batch computes, on every set of kernels.
#include <limits>
#include <random>

#include "engine/core/codec.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/runtime.hpp"

namespace sincline::test {
namespace {

using enum SampleType;

Rates rates(const ResampleSpec& spec) {
    return {static_cast<double>(spec.in_rate), static_cast<double>(spec.out_rate)};
}

// Short periods and long ones, both ways, and ratios that only a bridge can serve.
const std::vector<Rates> every_method{{44'100, 48'000}, {48'000, 44'100}, {48'000, 16'000},
                                      {44'100, 16'000}, {8'000, 48'000},  {16'000, 12'347},
                                      {12'347, 16'000}, {96'001, 8'000},  {5, 5}};

TEST_P(EveryClipKernel, ARaggedBatchMatchesTheReference) {
    const std::vector<ResampleSpec> specs{{16'000, 12'347}, {22'050, 16'000}, {12'347, 16'000}};
    const std::vector<Frames> lengths{0, 1, 10'000, 12'345, 54'321};
    // One channel for each length, silent after it, so that the reference shares its taps.
    Audio<double> all = noise<double>(5, lengths.back());
    for (int c = 0; c < all.channels; ++c) {
        for (Frames f = lengths[c]; f < all.frames(); ++f) all.at(f, c) = 0;
    }
    static const std::vector expected{reference(specs[0], all), reference(specs[1], all),
                                      reference(specs[2], all)};
    std::vector<Clip> clips;
    clips.reserve(15);
    for (int i = 0; i < 15; ++i) {
        clips.push_back({placed(all.channel(i % 5).cut(0, lengths[i % 5])), rates(specs[i / 5])});
    }
    const auto results = resampler().run(clips, {.type = float32});
    for (int i = 0; i < 15; ++i) {
        SCOPED_TRACE(describe(specs[i / 5]) + ", " + std::to_string(lengths[i % 5]) + " frames");
        const Frames length = output_length(specs[i / 5], lengths[i % 5]);
        ASSERT_EQ(results[i].view().frames, length);
        if (length == 0) continue;
        EXPECT_LT(error_db(fetch<float>(results[i]), expected[i / 5].channel(i % 5).cut(0, length)),
                  -120);
    }
}

TEST_P(EveryClipKernel, PresetsMatchTheReferenceAtAnyRatio) {
    std::vector<Rates> all = every_method;
    all.insert(all.end(), {{1, 1'024},
                           {1'024, 1},
                           {1'000'003, 1'009},
                           {1'009, 1'000'003},
                           {2, 1},
                           {1, 2},
                           {192'000, 8'000},
                           {11'025, 48'000},
                           {10, 11},
                           {999, 1'000}});
    for (const Quality quality : {Quality::fast, Quality::high, Quality::best}) {
        for (const Phase phase : {Phase::linear, Phase::minimum}) {
            for (const Rates& pair : all) {
                const ResampleSpec spec{static_cast<Frames>(pair.in), static_cast<Frames>(pair.out),
                                        quality, phase};
                const double ratio = pair.out / pair.in;
                const auto frames =
                    static_cast<Frames>(ratio < 0.01 ? 12 / ratio : 3 + 400 / ratio);
                const auto input = noise<double>(2, frames);
                const Clip clip{placed(input), pair};
                const auto results = resampler({quality, phase}).run({&clip, 1});
                EXPECT_LT(error_db(fetch<double>(results[0]), reference(spec, input)),
                          quality == Quality::best ? -170 : -120)
                    << describe(spec);
            }
        }
    }
}

TEST_P(EveryClipKernel, PresetsKeepTheirLimitsAtEveryLevel) {
    for (const Quality quality : {Quality::fast, Quality::high, Quality::best}) {
        const BatchResampler batch = resampler({quality});
        for (const Rates& pair : every_method) {
            if (pair.in == pair.out) continue;
            const ResampleSpec spec{static_cast<Frames>(pair.in), static_cast<Frames>(pair.out),
                                    quality};
            for (const double level : {1e-7, 1e-3, 1.0, 1e5, 0x1p31 / 0.9}) {
                SCOPED_TRACE(describe(spec) + ", at " + std::to_string(decibels(level)) + " dB");
                const Grade got = grade(spec, 4'000, [&](Audio<double> input) {
                    for (double& sample : input.samples) sample *= level;
                    const Clip clip{view_of(input), pair};
                    auto output = fetch<double>(batch.run({&clip, 1})[0]);
                    for (double& sample : output.samples) sample /= level;
                    return output;
                });
                EXPECT_LT(got.junk_db, junk_limit_db(quality));
                EXPECT_LT(got.droop_db, 0.1);
                EXPECT_LT(got.offset, 1e-4);
            }
        }
    }
}

TEST_P(EveryClipKernel, PresetsKeepTheirLimitsWithLongFilters) {
    for (const Frames in_rate : {26'000, 32'000, 44'100, 48'000, 96'000, 160'000, 384'000}) {
        const ResampleSpec spec{in_rate, 8'000};
        const Grade got = grade(spec, 4'000, [&](const Audio<double>& input) {
            const Clip clip{view_of(input), rates(spec)};
            return fetch<double>(resampler().run({&clip, 1})[0]);
        });
        EXPECT_LT(got.junk_db, junk_limit_db(spec.quality)) << describe(spec);
    }
}

TEST_P(EveryClipKernel, AnyRangeEqualsThatSliceOfTheWhole) {
    std::mt19937 random{5};
    // A level that keeps changing, so that a scale taken from the wrong stretch would show.
    auto input = noise(2, 70'000);
    for (Frames f = 0; f < input.frames(); ++f) input.at(f) *= std::pow(0.5F, f / 700 % 30);
    const ArrayView view = placed(input);
    for (const Quality quality : {Quality::high, Quality::best}) {
        const BatchResampler batch = resampler({quality});
        for (const Rates& pair : every_method) {
            const Frames length = output_frames(pair, input.frames());
            std::vector<Clip> clips{{view, pair}, {view, pair, Range{length - 1, 1}}};
            for (int i = 0; i < 4; ++i) {
                const Frames first = i == 0 ? 0 : random() % length;
                const Range range{first,
                                  1 + static_cast<Frames>(random() % (length - first)) % 9'000};
                Clip part{view, pair, range};
                clips.push_back(part);
                // Again, from only the input that it says it needs.
                const Range needed = batch.input_needed(part);
                part.input = placed(input.cut(needed.first, needed.frames));
                part.excerpt = {needed.first, input.frames()};
                clips.push_back(part);
            }
            const auto results = batch.run(clips);
            const auto whole = fetch<float>(results[0]);
            for (std::size_t i = 1; i < clips.size(); ++i) {
                const Range range = clips[i].range.value_or(Range{});
                EXPECT_TRUE(
                    same_bits(fetch<float>(results[i]), whole.cut(range.first, range.frames)))
                    << pair.in << " to " << pair.out << ", " << range.frames << " from "
                    << range.first;
            }
        }
    }
}

TEST_P(EveryClipKernel, ALongClipAgreesWithAStream) {
    const auto input = noise(1, 150'000);
    for (const Rates& pair : every_method) {
        Resampler stream{{static_cast<Frames>(pair.in), static_cast<Frames>(pair.out)}};
        Audio<float> expected{1, output_frames(pair, input.frames())};
        const Frames pushed = stream.push(input.view(), expected.view()).produced;
        ASSERT_EQ(pushed + stream.flush(expected.view().from(pushed)).produced, expected.frames());
        const Clip clip{placed(input), pair};
        EXPECT_LT(error_db(fetch<float>(resampler().run({&clip, 1})[0]), expected), -120)
            << pair.in << " to " << pair.out;
    }
}

TEST_P(EveryClipKernel, AClipDoesNotDependOnItsNeighbours) {
    const BatchResampler batch = resampler();
    std::vector<Clip> clips;
    clips.reserve(40);
    for (int i = 0; i < 40; ++i) {
        auto input = noise(1 + i % 3, 1 + 311 * i, i);
        for (float& sample : input.samples) sample *= i % 2 == 0 ? 1e9F : 1e-7F;
        clips.push_back({placed(input), every_method[i % every_method.size()]});
    }
    const auto together = batch.run(clips);
    for (std::size_t i = 0; i < clips.size(); ++i) {
        EXPECT_TRUE(
            same_bits(fetch<float>(together[i]), fetch<float>(batch.run({&clips[i], 1})[0])))
            << "clip " << i;
    }
}

TEST_P(EveryClipKernel, ShortRowsMatchTheReferenceAndEachAlone) {
    std::mt19937 random{11};
    const BatchResampler batch = resampler();
    // A GPU packs rows together only once each of its multiprocessors has some.
    const bool packs = place().backend == Backend::cuda;
    for (const Rates& pair : every_method) {
        for (const Frames longest : {20, 700, 6'000}) {
            const Frames frames = longest / 2 + static_cast<Frames>(random() % (longest / 2));
            const auto rows = static_cast<int>((packs ? 4'000'000 : 20'000) / (frames + 200)) + 6;
            auto input = noise(rows, frames, random());
            for (Frames f = 0; f < frames; ++f) {
                for (int row = 0; row < rows; ++row)
                    input.at(f, row) *= row % 2 == 0 ? 1e9F : 1e-7F;
            }
            input.at(0, 2) = input.at(frames - 1, 2) = std::nanf("");
            const Frames length = output_frames(pair, frames);
            const Range range{length / 3, length - length / 3};
            const ArrayView view = placed(input);
            const Clip clips[] = {{view, pair}, {view, pair, range}};
            const auto results = batch.run(clips);
            const auto whole = fetch<float>(results[0]), part = fetch<float>(results[1]);
            for (const int row : {0, 1, 3, rows / 2 + 2, rows - 1}) {
                SCOPED_TRACE(testing::Message{} << pair.in << " to " << pair.out << ", row " << row
                                                << " of " << frames << " frames");
                const auto alone = input.channel(row), got = whole.channel(row);
                const Clip clip{placed(alone), pair};
                EXPECT_TRUE(same_bits(fetch<float>(batch.run({&clip, 1})[0]), got));
                EXPECT_TRUE(same_bits(part.channel(row), got.cut(range.first, range.frames)));
                const ResampleSpec spec{static_cast<Frames>(pair.in),
                                        static_cast<Frames>(pair.out)};
                Audio<double> wide;
                wide.samples.assign(alone.samples.begin(), alone.samples.end());
                EXPECT_LT(error_db(got, reference(spec, wide)), -120);
            }
        }
    }
}

TEST_P(EveryClipKernel, ABadSampleSpoilsOnlyItsSurroundings) {
    const auto clean = noise(2, 200'000);
    for (const float bad : {std::nanf(""), std::numeric_limits<float>::infinity()}) {
        auto input = clean;
        input.at(100'000) = bad;
        for (const Rates& pair : every_method) {
            const Clip clips[] = {{placed(input), pair}, {placed(clean), pair}};
            const auto results = resampler().run(clips);
            const auto got = fetch<float>(results[0]), expected = fetch<float>(results[1]);
            EXPECT_FALSE(all_finite(got));
            EXPECT_TRUE(same_bits(got.channel(1), expected.channel(1)));
            const Frames part = got.frames() / 4;
            EXPECT_TRUE(same_bits(got.cut(0, part), expected.cut(0, part)));
            EXPECT_TRUE(same_bits(got.cut(3 * part, part), expected.cut(3 * part, part)));
        }
    }
}

TEST_P(EveryClipKernel, EveryTypeIsItsFloatsEncoded) {
    const BatchResampler batch = resampler();
    // Full-scale noise overshoots, so integers must saturate.
    auto loud = noise(2, 1'500);
    for (float& sample : loud.samples) sample *= 2;
    for (int index = 0; index <= static_cast<int>(alaw); ++index) {
        const auto type = static_cast<SampleType>(index);
        detail::with_codec(type, [&]<class Codec>(Codec) {
            using Stored = Codec::Stored;
            Audio<Stored> stored{2, loud.frames()};
            Audio<float> decoded = loud;
            for (std::size_t i = 0; i < loud.samples.size(); ++i) {
                stored.samples[i] = Codec::encode(loud.samples[i]);
                decoded.samples[i] = Codec::template decode<float>(stored.samples[i]);
            }
            for (const Rates pair : {Rates{3, 2}, {16'000, 12'347}, {12'347, 16'000}, {5, 5}}) {
                SCOPED_TRACE(std::string{name(type)} + " at " + std::to_string(pair.in));
                Clip clip{view_of(decoded), pair};
                const auto floats = fetch<float>(batch.run({&clip, 1})[0]);
                Audio<Stored> expected{2, floats.frames()};
                std::ranges::transform(floats.samples, expected.samples.begin(),
                                       Codec::template encode<float>);
                EXPECT_TRUE(
                    same_bits(fetch<Stored>(batch.run({&clip, 1}, {.type = type})[0]), expected));
                if (type == float16 || type == bfloat16) continue;
                clip.input = view_of(stored, type);
                EXPECT_TRUE(
                    same_bits(fetch<float>(batch.run({&clip, 1}, {.type = float32})[0]), floats));
            }
        });
    }
}

TEST_P(EveryClipKernel, EqualRatesKeepEveryBit) {
    Audio<std::int32_t> input{1, 5'000};
    std::ranges::generate(input.samples, [random = std::mt19937{}]() mutable { return random(); });
    for (const SampleType type : {int32, float32}) {
        const Clip clip{view_of(input, type), Scale{1}};
        EXPECT_TRUE(same_bits(fetch<std::int32_t>(resampler().run({&clip, 1})[0]), input));
    }
}

TEST_P(EveryClipKernel, LayoutsAndMonoGiveWhatTheyShould) {
    const BatchResampler batch = resampler();
    const auto input = noise(3, 4'000);
    Audio<float> mean{1, input.frames()}, reversed = input;
    for (Frames f = 0; f < input.frames(); ++f) {
        mean.at(f) = (input.at(f, 0) + input.at(f, 1) + input.at(f, 2)) / 3;
    }
    std::ranges::reverse(reversed.samples);
    ArrayView backwards = placed(reversed);
    backwards.data = static_cast<const float*>(backwards.data) + input.samples.size() - 1;
    backwards.row_stride = -1;
    backwards.frame_stride = -3;
    for (const Rates& pair : every_method) {
        const Clip clips[] = {{placed(input), pair}, {backwards, pair}, {placed(mean), pair}};
        const auto planar = batch.run(clips);
        const auto interleaved = batch.run(clips, {.interleaved = true});
        EXPECT_EQ(interleaved[0].view().frame_stride, 3);
        EXPECT_TRUE(same_bits(fetch<float>(planar[1]), fetch<float>(planar[0])));
        EXPECT_TRUE(same_bits(fetch<float>(interleaved[0]), fetch<float>(planar[0])));
        EXPECT_LT(
            error_db(fetch<float>(batch.run(clips, {.mono = true})[0]), fetch<float>(planar[2])),
            -120);
    }
}

TEST_P(EveryClipKernel, ThousandsOfRatiosKeepTheirTime) {
    const auto input = tones<float>({0.05}, 700);
    const ArrayView view = placed(input);
    std::vector<Clip> clips;
    clips.reserve(2'000);
    for (int i = 0; i < 1'000; ++i) {
        clips.push_back({view, Scale{(700 + i) / 1'000.0}});
        clips.push_back({view, Rates{16'000 * std::pow(1.0004, i - 500), 16'000.25}});
    }
    const auto results = resampler().run(clips, {.location = Location{}});
    for (std::size_t i = 0; i < clips.size(); ++i) {
        const auto* pair = std::get_if<Rates>(&clips[i].conversion);
        const double scale =
            pair ? pair->out / pair->in : std::get<Scale>(clips[i].conversion).factor;
        const auto output = fetch<float>(results[i]);
        const Frames third = output.frames() / 3;
        ASSERT_LT(
            error_db(output.cut(third, third), tones({0.05 / scale}, 2 * third).cut(third, third)),
            -120)
            << "scale " << scale;
    }
}

TEST_P(EveryClipKernel, TheEndOfAVeryLongClipIsAsCleanAsItsStart) {
    // Whole periods of a tone, and of each ratio.
    constexpr Frames far = Frames{44'100} * 12'347 * 320, frames = 400'000;
    const auto input = tones<float>({0.05}, frames);
    for (const Rates pair : {Rates{44'100, 48'000}, {12'347, 16'000}, {16'000, 12'347}}) {
        const Frames first = output_frames(pair, frames / 2);
        const Clip clip{placed(input), pair, Range{output_frames(pair, far) + first, 1'000},
                        Excerpt{far, 2 * far}};
        EXPECT_LT(error_db(fetch<float>(resampler().run({&clip, 1})[0]),
                           tones({0.05 * pair.in / pair.out}, first + 1'000).cut(first, 1'000)),
                  -120);
    }
}

TEST_P(EveryClipKernel, HugeCallsPassTwoToThe31Samples) {
    if (place().backend == Backend::opencl && !is_gpu(Backend::opencl))
        GTEST_SKIP() << "it takes minutes without a real GPU";
    // Rows that overlap by all but one frame give much output from little input.
    constexpr Frames rows = 1'100, frames = 1'000'000;
    Audio<std::int8_t> input{1, frames + rows};
    std::ranges::transform(noise(1, input.frames()).samples, input.samples.begin(),
                           detail::IntegerCodec<std::int8_t>::encode<float>);
    const BatchResampler batch = resampler({Quality::fast});
    const auto* data = static_cast<std::int8_t*>(upload(input.samples.data(), frames + rows));
    const auto up_and_down = [&](Frames first_row, Frames count) {
        Clip clip{{data + first_row, int8, count, frames, 1, 1, place()}, Scale{2}};
        const Array wide = batch.run({&clip, 1})[0];
        clip = {wide.view(), Rates{3'001, 100}};
        const Array narrow = batch.run({&clip, 1})[0].to_host();
        const auto* last = static_cast<const std::int8_t*>(narrow.host_data()) +
                           (count - 1) * narrow.view().frames;
        return std::vector(last, last + narrow.view().frames);
    };
    const auto expected = up_and_down(rows - 1, 1);
    ASSERT_GT(*std::ranges::max_element(expected), 10);
    EXPECT_TRUE(up_and_down(0, rows) == expected);
}

}  // namespace
}  // namespace sincline::test
