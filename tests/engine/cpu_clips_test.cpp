// Whole clips on the CPU, below the public front end and on every instruction set.
#include "engine/processors/resample/cpu_clips.hpp"

#include "engine/core/codec.hpp"
#include "engine/processors/resample/block_plan.hpp"
#include "engine/run/clips/clip_io.hpp"
#include "tests/support/cpu_targets.hpp"
#include "tests/support/play.hpp"
#include "tests/support/reference.hpp"

namespace sincline::test {
namespace {

using detail::ClipJob;
using detail::ClipSpan;
using detail::Fraction;
using detail::FrameRange;

class CpuClips : public OnTarget {};

INSTANTIATE_TEST_SUITE_P(On, CpuClips, testing::ValuesIn(cpu_targets()),
                         testing::PrintToStringParamName());

/// Each way through the stages: transforms alone, then with the interpolator, then the decimator.
constexpr ResampleSpec routes[] = {{44'100, 48'000},
                                   {48'000, 16'000, Quality::fast},
                                   {3, 2, Quality::best, Phase::minimum},
                                   {16'000, 12'347},
                                   {12'347, 44'100, Quality::high, Phase::minimum},
                                   {48'000, 44'101, Quality::best},
                                   {13, 1, Quality::high, Phase::minimum},
                                   {25, 1, Quality::best}};

Fraction ratio_of(const ResampleSpec& spec) {
    return Fraction::reduced(spec.out_rate, spec.in_rate);
}

/// Enough input for more than one block.
Frames long_clip(const ResampleSpec& spec) {
    const detail::BlockShape shape =
        detail::BlockLayout{ratio_of(spec), {spec.quality, spec.phase}}.shape();
    return Frames{3} * shape.in_size * shape.decimation;
}

/// `first` is where it lies in its clip.
template <class T>
ClipSpan span_of(const Audio<T>& audio, Frames first = 0,
                 SampleType type = sizeof(T) == 4 ? SampleType::float32 : SampleType::float64) {
    return {const_cast<T*>(audio.samples.data()),
            {first, first + audio.frames()},
            1,
            audio.channels,
            type};
}

void run(const ClipJob& job, const ResampleSpec& spec = {}, int threads = 1) {
    detail::resample_clips_on_cpu({&job, 1}, {spec.quality, spec.phase}, threads);
}

template <class T>
Audio<T> resample(const ResampleSpec& spec, const Audio<T>& input, FrameRange range,
                  Frames first = 0, int threads = 1) {
    Audio<T> output{input.channels, range.size(), std::numeric_limits<T>::quiet_NaN()};
    run({span_of(input, first), span_of(output, range.begin), input.channels, 1, ratio_of(spec)},
        spec, threads);
    return output;
}

template <class T>
Audio<T> resample(const ResampleSpec& spec, const Audio<T>& input) {
    return resample(spec, input, {0, output_length(spec, input.frames())});
}

/// Only a stream lets through what its filter leaks far into the stopband. That shows in `fast`.
double limit_db(const ResampleSpec& spec) {
    if (spec.quality == Quality::fast) return -121;
    return spec.quality == Quality::high ? -128 : -180;
}

TEST_P(CpuClips, AgreeWithAStreamAcrossBlocks) {
    struct Case {
        ResampleSpec spec;
        Audio<double> input, expected;
    };
    static const std::vector<Case> cases = [] {
        std::vector<ResampleSpec> specs{std::begin(routes), std::end(routes)};
        specs.insert(specs.end(), {{1, 24}, {12, 1}, {11'999'999, 12'000'000}, {1024, 1000}});
        std::mt19937 random{3};
        std::uniform_int_distribution<std::int64_t> rate{4'000, 96'000};
        for (int i = 0; i < 6; ++i) {
            specs.push_back({rate(random), rate(random), static_cast<Quality>(i % 3),
                             static_cast<Phase>(i % 2)});
        }
        std::vector<Case> made;
        for (const ResampleSpec& spec : specs) {
            Resampler stream = resampler(spec);
            const auto input = noise<double>(1, long_clip(spec));
            made.push_back({spec, input, convert(stream, input)});
        }
        return made;
    }();
    for (const auto& [spec, input, expected] : cases) {
        EXPECT_LT(error_db(resample(spec, input), expected), limit_db(spec)) << describe(spec);
    }
}

TEST(CpuClip, ShortOnesMatchTheReference) {
    std::vector<ResampleSpec> specs{std::begin(routes), std::end(routes)};
    specs.insert(specs.end(), {{1024, 1}, {1, 1024}, {11'999'999, 11'731, Quality::best}});
    for (const ResampleSpec& spec : specs) {
        for (const Frames frames : {Frames{1}, 5 + 8 * spec.in_rate / spec.out_rate}) {
            const auto input = noise<double>(2, frames);
            EXPECT_LT(error_db(resample(spec, input), reference(spec, input)), limit_db(spec))
                << describe(spec) << ", " << frames << " frames";
        }
    }
}

TEST(CpuClip, ThePresetsHoldAtEveryLevel) {
    for (const Quality quality : {Quality::fast, Quality::high, Quality::best}) {
        for (const ResampleSpec& route : routes) {
            const ResampleSpec spec{route.in_rate, route.out_rate, quality, route.phase};
            const double level = spec.in_rate % 2 == 0 ? 1e-7 : 0x1p31;
            const Grade result = grade(spec, 3'000, [&](Audio<double> input) {
                for (double& sample : input.samples) sample *= level;
                Audio<double> output = resample(spec, input);
                for (double& sample : output.samples) sample /= level;
                return output;
            });
            EXPECT_LT(result.junk_db, junk_limit_db(quality)) << describe(spec);
            EXPECT_LT(result.droop_db, 0.1) << describe(spec);
            EXPECT_TRUE(spec.phase == Phase::minimum || result.offset < 1e-3) << describe(spec);
        }
    }
}

TEST_P(CpuClips, ARangeOfAnExcerptHasTheBitsOfTheWhole) {
    std::mt19937 random{4};
    for (const ResampleSpec& spec : routes) {
        const auto input = noise<double>(1, 2 * long_clip(spec));
        const Audio<double> whole = resample(spec, input);
        for (const Frames size : {1, 7, 300, 3'000}) {
            const Frames first =
                std::uniform_int_distribution<Frames>{0, whole.frames() - size}(random);
            const FrameRange range{first, first + size};
            const FrameRange needed =
                detail::cpu_input_needed(ratio_of(spec), range, {spec.quality, spec.phase});
            const Frames begin = std::max<Frames>(needed.begin, 0);
            const auto excerpt = input.cut(begin, std::min(needed.end, input.frames()) - begin);
            EXPECT_TRUE(same_bits(resample(spec, excerpt, range, begin), whole.cut(first, size)))
                << describe(spec) << ", " << size << " from " << first;
        }
    }
}

TEST(CpuClip, NeitherThreadsNorNeighboursChangeTheBits) {
    const Audio<float> input = noise(2, 120'000);
    const ResampleSpec specs[] = {{3, 2}, {1, 1}, {16'000, 12'347}, {40, 1}, {2, 3}};
    std::vector<Audio<float>> outputs;
    std::vector<ClipJob> jobs;
    for (const ResampleSpec& spec : specs) {
        outputs.emplace_back(2, output_length(spec, input.frames()));
        jobs.push_back({span_of(input), span_of(outputs.back()), 2, 1, ratio_of(spec)});
    }
    detail::resample_clips_on_cpu(jobs, {}, 3);
    for (std::size_t i = 0; i < jobs.size(); ++i) {
        EXPECT_TRUE(same_bits(outputs[i].channel(1), resample(specs[i], input.channel(1))))
            << describe(specs[i]);
    }
}

TEST(CpuClip, ManyInterleavedRowsAreEachAsIfAlone) {
    const Audio<float> input = noise(37, 9'000);
    for (const ResampleSpec spec : {ResampleSpec{1, 1}, {2, 3}, {16'000, 12'347}, {40, 1}}) {
        const FrameRange range{100, output_length(spec, input.frames())};
        const Audio<float> output = resample(spec, input, range, 0, 2);
        for (const int row : {0, 15, 16, 36}) {
            EXPECT_TRUE(same_bits(output.channel(row), resample(spec, input.channel(row), range)))
                << describe(spec) << ", row " << row;
        }
    }
}

TEST(CpuClip, FarPositionsAreAsGoodAsNearOnes) {
    for (const ResampleSpec& spec : routes) {
        const auto input = noise<double>(1, long_clip(spec));
        const Audio<double> near = resample(spec, input);
        const Frames periods = (Frames{1} << 33) / std::min(spec.in_rate, spec.out_rate);
        const Frames first = periods * spec.out_rate;
        const auto far =
            resample(spec, input, {first, first + near.frames()}, periods * spec.in_rate);
        // A step's last bit adds up to 2^-31 of a frame here.
        EXPECT_LT(error_db(far, near), std::max(limit_db(spec), -175.0)) << describe(spec);
    }
}

TEST_P(CpuClips, ABadSampleSpoilsOnlyWhatTheFilterReaches) {
    for (const ResampleSpec& spec : routes) {
        auto input = noise<double>(2, long_clip(spec));
        const Frames bad[] = {input.frames() / 3, input.frames() * 3 / 5};
        input.at(bad[0]) = input.at(bad[1]) = 0;
        const Audio<double> clean = resample(spec, input);
        input.at(bad[0]) = std::numeric_limits<double>::quiet_NaN();
        input.at(bad[1]) = -std::numeric_limits<double>::infinity();
        Audio<double> output = resample(spec, input);
        const Frames reach = (spec.quality == Quality::best ? 620 : 210) *
                             std::max(spec.in_rate, spec.out_rate) / spec.in_rate;
        for (const Frames frame : bad) {
            const Frames centre = output_length(spec, frame);
            EXPECT_TRUE(std::isnan(output.at(centre))) << describe(spec);
            const Frames end = std::min(centre + reach, output.frames());
            for (Frames f = centre - reach; f < end; ++f) output.at(f) = clean.at(f);
        }
        EXPECT_LT(error_db(output, clean), limit_db(spec)) << describe(spec);
        EXPECT_TRUE(same_bits(output.channel(1), clean.channel(1))) << describe(spec);
    }
}

/// Row 0 of `stride` rows, backwards if that is negative.
template <class Stored>
ClipSpan strided(const Audio<Stored>& audio, std::ptrdiff_t stride, SampleType type) {
    ClipSpan span = span_of(audio, 0, type);
    if (stride < 0) span.data = span.at<Stored>(0, audio.frames() - 1);
    span.frame_stride = stride;
    return span;
}

/// Loud enough to saturate. Its other rows must stay as they are.
template <class Codec>
void check_type(SampleType type, const ResampleSpec& spec, int stride) {
    using Stored = Codec::Stored;
    Audio<double> plain = noise<double>(1, 1'501);
    const Frames frames = plain.frames(), length = output_length(spec, frames);
    const auto at = [&](Frames f, Frames count) { return stride < 0 ? count - 1 - f : f; };
    Audio<Stored> input{std::abs(stride), frames}, output{input.channels, length, 77};
    for (Frames f = 0; f < frames; ++f) {
        input.at(at(f, frames)) = Codec::encode(2 * plain.at(f));
        plain.at(f) = Codec::template decode<double>(input.at(at(f, frames)));
    }
    Audio<Stored> expected = output;
    const Audio<double> exact = resample(spec, plain);
    for (Frames f = 0; f < length; ++f) expected.at(at(f, length)) = Codec::encode(exact.at(f));
    run({strided(input, stride, type), strided(output, stride, type), 1, 1, ratio_of(spec)}, spec);
    EXPECT_TRUE(same_bits(output, expected)) << name(type) << ", stride " << stride;
}

TEST_P(CpuClips, EveryTypeAndStrideGivesTheSameSamples) {
    for (int number = 0; number <= static_cast<int>(SampleType::alaw); ++number) {
        const auto type = static_cast<SampleType>(number);
        detail::with_codec(type, [&]<class Codec>(Codec) {
            for (const int stride : {1, 2, 3, -1, -2}) {
                check_type<Codec>(type, {2, 3}, stride);
                check_type<Codec>(type, {3, 2, Quality::best}, stride);
            }
        });
    }
}

TEST_P(CpuClips, Int16TurnsWhatIsSpoiltIntoSilenceAndSaturatesTheRest) {
    Audio<float> input{1, 2'000, 3e9F};
    input.at(1'000) = std::numeric_limits<float>::quiet_NaN();
    const Audio<std::int16_t> output{1, 4'000, 1};
    run({span_of(input), span_of(output, 0, SampleType::int16), 1, 1, {2, 1}});
    EXPECT_EQ(output.at(1'000), 32'767);
    EXPECT_EQ(output.at(2'000), 0);
}

TEST(CpuClip, AStrideOfZeroRepeatsOneSample) {
    const Audio<float> steady{1, 5'000, 0.25F}, one{1, 1, 0.25F};
    Audio<float> output{2, 2'500};
    run({{span_of(one).data, {0, 5'000}, 0, 0}, span_of(output), 2, 1, {1, 2}});
    EXPECT_TRUE(same_bits(output.channel(1), resample({2, 1}, steady)));
}

TEST(CpuClip, MixedRowsAreAveraged) {
    for (const int rows : {2, 3, 70}) {
        const Audio<float> input = noise(rows, 3'000);
        Audio<double> mean{1, input.frames()};
        for (Frames f = 0; f < input.frames(); ++f) {
            for (int row = 0; row < rows; ++row) mean.at(f) += double{input.at(f, row)} / rows;
        }
        for (const ResampleSpec spec : {ResampleSpec{1, 1}, {3, 2}, {20, 1}}) {
            const Audio<double> expected = resample(spec, mean);
            Audio<float> output{1, expected.frames()};
            run({span_of(input), span_of(output), 1, rows, ratio_of(spec)});
            EXPECT_LT(error_db(output, expected), -130) << rows << " rows, " << describe(spec);
        }
    }
}

TEST(CpuClip, EqualRatesKeepEveryBit) {
    // Among these are denormals and signalling NaNs, when read as floats.
    Audio<std::int32_t> input{2, 5'000};
    std::ranges::generate(input.samples, std::mt19937{5});
    for (const SampleType type : {SampleType::float32, SampleType::int32}) {
        Audio<std::int32_t> copy{2, 5'000, 1};
        run({span_of(input, 0, type), span_of(copy, 10, type), 2, 1, {}});
        EXPECT_TRUE(same_bits(copy, input.cut(10, 5'000)));
    }
    Audio<double> wide{2, 5'000};
    run({span_of(input, 0, SampleType::int32), span_of(wide), 2, 1, {}});
    for (double& sample : wide.samples) sample *= 0x1p31;
    EXPECT_TRUE(std::ranges::equal(wide.samples, input.samples));
}

TEST(CpuClip, AnyRatioKeepsTimeAndOldPlansAreLetGo) {
    const std::weak_ptr old = detail::BlockPlan<float>::of(detail::BlockLayout{{5, 7}, {}}.shape());
    EXPECT_FALSE(old.expired());
    const Audio<double> tone = tones({0.01}, 3'000);
    std::mt19937_64 random{6};
    for (int i = 0; i < 100; ++i) {
        // Terms of 100 bits.
        const auto term = [&] { return detail::Wide{random() | 1ULL << 63U} << 36 | 1; };
        const Fraction ratio = Fraction::reduced(term(), term());
        const Audio<double> expected = tones({0.01 * ratio.step().to_double()}, 1'000);
        Audio<double> output{1, 500};
        run({span_of(tone), span_of(output, 500), 1, 1, ratio});
        // The passband ripples by this much.
        EXPECT_LT(error_db(output, expected.cut(500, 500)), -120) << ratio.step().to_double();
    }
    EXPECT_TRUE(old.expired());
}

template <class Bits>
void expect_rows_to_change_layout(SampleType type) {
    std::mt19937_64 random{5};
    for (int i = 0; i < 60; ++i) {
        const auto draw = [&](int most) { return static_cast<std::ptrdiff_t>(random() % most); };
        const std::ptrdiff_t rows = 1 + draw(40), frames = 1 + draw(i % 4 == 0 ? 300 : 40);
        // What lies in the gaps must stay.
        const std::ptrdiff_t row_stride = frames + draw(3), frame_stride = rows + draw(3);
        std::vector<Bits> planar(rows * row_stride), interleaved(frames * frame_stride);
        for (auto* samples : {&planar, &interleaved})
            std::ranges::generate(*samples, [&] { return static_cast<Bits>(random()); });
        const bool interleaves = i % 2 == 0, backwards = i % 3 == 0;
        const FrameRange range{7, 7 + frames};
        const ClipSpan along{planar.data(), range, row_stride, 1, type};
        const ClipSpan across{interleaved.data() + (backwards ? (frames - 1) * frame_stride : 0),
                              range, 1, backwards ? -frame_stride : frame_stride, type};
        const ClipSpan &from = interleaves ? along : across, &to = interleaves ? across : along;
        const std::vector<Bits>& written = interleaves ? interleaved : planar;
        std::vector<Bits> expected = written;
        for (std::ptrdiff_t row = 0; row < rows; ++row) {
            for (Frames f = range.begin; f < range.end; ++f)
                expected[to.at<Bits>(row, f) - written.data()] = *from.at<Bits>(row, f);
        }
        detail::copy_rows(from, to, rows);
        ASSERT_EQ(written, expected) << name(type) << ", " << rows << " rows of " << frames;
    }
}

TEST_P(CpuClips, RowsOfEachSampleSizeAreInterleavedAndBack) {
    expect_rows_to_change_layout<std::uint8_t>(SampleType::mulaw);
    expect_rows_to_change_layout<std::uint16_t>(SampleType::int16);
    expect_rows_to_change_layout<std::uint32_t>(SampleType::float32);
    expect_rows_to_change_layout<std::uint64_t>(SampleType::float64);
}

}  // namespace
}  // namespace sincline::test
