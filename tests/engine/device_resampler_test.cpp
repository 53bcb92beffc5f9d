// A stream that stays on the GPU.
#include <gmock/gmock.h>
#include <sincline/device_resampler.hpp>

#include <random>

#include "engine/core/codec.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/runtime.hpp"

namespace sincline::test {
namespace {

using enum SampleType;
using testing::HasSubstr;
using testing::ThrowsMessage;

class DeviceStream : public OnRuntime {
protected:
    /// In blocks of up to `most` frames, on each of two streams in turn, and then a flush.
    template <class T>
    Audio<T> play(DeviceResampler& resampler, ArrayView input, Frames most, BatchOptions options) {
        std::vector<Array> results;
        for (Frames left = input.frames; left > 0; left -= input.frames) {
            input.frames = std::min(left, static_cast<Frames>(random_() % (most + 1)));
            options.stream = streams_[results.size() % 2].get();
            const Frames promised = resampler.output_frames_for(input.frames);
            EXPECT_EQ(results.emplace_back(resampler.push(input, options)).view().frames, promised);
            input.data = static_cast<const std::byte*>(input.data) +
                         input.frames * input.frame_stride * sample_bytes(input.type);
        }
        results.push_back(resampler.flush(options));
        Audio<T> all{static_cast<int>(results.back().view().rows), 0};
        for (const Array& result : results)
            std::ranges::copy(fetch<T>(result).samples, std::back_inserter(all.samples));
        return all;
    }

    void SetUp() override {
        OnRuntime::SetUp();
        if (runtime_) streams_ = {runtime_->make_stream(), runtime_->make_stream()};
    }

private:
    std::array<std::shared_ptr<void>, 2> streams_;
    std::mt19937 random_{3};
};

TEST_P(DeviceStream, MatchesTheReferenceInAnyBlocks) {
    const std::vector<ResampleSpec> specs{{48'000, 16'000},
                                          {44'100, 48'000, Quality::best},
                                          {16'000, 12'347, Quality::high, Phase::minimum},
                                          {1'000, 48'000, Quality::fast},
                                          {192'000, 1'000},
                                          {8'000, 8'000}};
    for (const ResampleSpec& spec : specs) {
        SCOPED_TRACE(describe(spec));
        const auto input = noise<double>(5, 600 * spec.in_rate / spec.out_rate + 7);
        const ArrayView view = placed(input);
        DeviceResampler resampler{spec, 5, place()};
        const auto whole = play<double>(resampler, view, 1 << 30, {.type = float64});
        EXPECT_LT(error_db(whole, reference(spec, input)),
                  spec.quality == Quality::best ? -170 : -120);
        resampler.reset();
        EXPECT_TRUE(same_bits(
            play<double>(resampler, view, view.frames / 9, {.type = float64, .interleaved = true}),
            whole));
    }
}

TEST_P(DeviceStream, ALongBlockGivesTheBitsOfShortOnes) {
    const ArrayView view = placed(noise(1, 200'000));
    DeviceResampler resampler{{48'000, 8'000}, 1, place()};
    const auto whole = play<float>(resampler, view, 1 << 30, {});
    resampler.reset();
    EXPECT_TRUE(same_bits(play<float>(resampler, view, 9'000, {}), whole));
}

TEST_P(DeviceStream, SteadyOutputIsLateByTheFiltersDelayOrMore) {
    const ArrayView view = placed(noise(1, 9'000));
    DeviceResampler plain{{48'000, 16'000}, 1, place()};
    const auto whole = play<float>(plain, view, 700, {});
    for (const Frames asked : {0, 500}) {
        DeviceResampler steady{{48'000, 16'000}, 1, place(), asked};
        EXPECT_EQ(steady.latency_frames(), std::max(asked, plain.latency_frames()));
        EXPECT_EQ(steady.output_frames_for(960), 320);
        auto expected = whole;
        expected.samples.insert(expected.samples.begin(), steady.latency_frames(), 0);
        EXPECT_TRUE(same_bits(play<float>(steady, view, 700, {}), expected));
    }
}

TEST_P(DeviceStream, MixesConvertsAndCountsBadSamples) {
    auto input = noise(2, 900);
    Audio<float> mean{1, input.frames()};
    for (Frames f = 0; f < input.frames(); ++f) mean.at(f) = (input.at(f, 0) + input.at(f, 1)) / 2;
    input.at(5, 1) = std::nanf("");
    input.at(700, 0) = -std::numeric_limits<float>::infinity();
    mean.at(5) = mean.at(700) = 0;
    for (const ResampleSpec spec : {ResampleSpec{3, 2}, {5, 5}}) {
        DeviceResampler resampler{spec, 1, place()};
        const auto floats = play<float>(resampler, placed(mean), 300, {});
        EXPECT_EQ(resampler.bad_samples(), 0);
        Audio<std::int16_t> expected{1, floats.frames()};
        std::ranges::transform(floats.samples, expected.samples.begin(),
                               detail::IntegerCodec<std::int16_t>::encode<float>);
        resampler.reset();
        EXPECT_TRUE(same_bits(
            play<std::int16_t>(resampler, placed(input), 300, {.type = int16, .mono = true}),
            expected));
        EXPECT_EQ(resampler.bad_samples(), 2);
    }
}

TEST_P(DeviceStream, ARefusedBlockLosesNothing) {
    const auto input = noise(2, 500);
    const ArrayView view = placed(input);
    DeviceResampler resampler{{3, 2}, 2, place()};
    const auto refuses = [&](const ArrayView& block, const BatchOptions& options, const char* why) {
        EXPECT_THAT([&] { return resampler.push(block, options); },
                    ThrowsMessage<ConfigError>(HasSubstr(why)));
    };
    refuses(view_of(input), {}, "must lie on cuda:0");
    refuses(placed(input.channel(0)), {}, "gives 1 channels");
    refuses(view, {.mono = true}, "gives 1 channels");
    refuses(view, {.location = Location{}}, "the result must lie");
    refuses(view, {.buffer = Buffer{upload(input.samples.data(), 8), 8}}, "holds 8 bytes");
    EXPECT_LT(
        error_db(play<float>(resampler, view, 200, {}), reference({3, 2}, noise<double>(2, 500))),
        -120);
    refuses(view, {}, "flushed");
    EXPECT_EQ(resampler.flush().view().frames, 0);
}

INSTANTIATE_TEST_SUITE_P(On, DeviceStream, testing::Values("cuda"),
                         [](const auto& given) { return given.param; });

TEST(DeviceResampler, NeedsAGpu) {
    EXPECT_THAT(([] { return DeviceResampler{{3, 2}, 1, {}}; }),
                ThrowsMessage<BackendError>(HasSubstr("a stream on the device")));
}

}  // namespace
}  // namespace sincline::test
