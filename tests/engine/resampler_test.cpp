// The Resampler's counts, and faults that users of other resamplers have met.
#include <gmock/gmock.h>

#include "engine/core/access.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/troubled_device.hpp"

namespace sincline::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Streams : public OnTarget {};
INSTANTIATE_TEST_SUITE_P(On, Streams, testing::ValuesIn(with_gpus({{"cpu"}})),
                         testing::PrintToStringParamName());

/// The named cases, and then seeded ones of the same kind.
std::vector<ResampleSpec> many_specs() {
    std::vector<ResampleSpec> specs = {{43'779, 16'000},    {24'000, 48'000}, {44'100, 16'000},
                                       {1'789'773, 48'000}, {44'100, 40'000}, {48'000, 48'000},
                                       {3, 1'000}};
    std::mt19937 random{11};
    std::uniform_real_distribution<double> octaves{9, 17};
    for (int i = 0; i < 16; ++i) {
        specs.push_back({std::llround(std::exp2(octaves(random))),
                         std::llround(std::exp2(octaves(random))), Quality::fast,
                         i % 2 == 0 ? Phase::linear : Phase::minimum});
    }
    return specs;
}

Frames input_for_about(const ResampleSpec& spec, Frames outputs) {
    return outputs * spec.in_rate / spec.out_rate + 3;
}

TEST_P(Streams, OneSecondInIsOneSecondOut) {
    auto odd = resampler({43'779, 16'000});
    EXPECT_EQ(convert(odd, noise(1, 43'779)).frames(), 16'000);
    for (int channels = 1; channels <= 9; ++channels) {
        auto stream = resampler({44'100, 48'000}, channels);
        EXPECT_EQ(convert(stream, noise(channels, 44'100)).frames(), 48'000);
    }
}

TEST_P(Streams, TheLengthIsExactForAnyInput) {
    for (const ResampleSpec& spec : many_specs()) {
        auto stream = resampler(spec);
        for (const Frames frames : {0, 1, 2, 95, 96, 97, 1'001}) {
            stream.reset();
            EXPECT_EQ(convert(stream, noise(1, frames)).frames(), output_length(spec, frames))
                << describe(spec) << ", " << frames << " frames";
        }
    }
}

TEST_P(Streams, SingleFramesAndAFlushEqualOneCall) {
    const auto input = noise(1, 100);
    auto stream = resampler({24'000, 48'000});
    const auto pieces = convert(stream, input, blocks_of(1));
    stream.reset();
    EXPECT_EQ(pieces.frames(), 200);
    EXPECT_TRUE(same_bits(pieces, convert(stream, input)));
}

TEST_P(Streams, SteadyOutputIsDueAtOnceAndLateByTheLatency) {
    std::mt19937 random{5};
    for (const ResampleSpec& spec : many_specs()) {
        SCOPED_TRACE(describe(spec));
        const auto input = noise(1, input_for_about(spec, 3'000));
        auto plain = resampler(spec);
        auto expected = convert(plain, input);
        expected.samples.insert(expected.samples.begin(), plain.latency_frames(), 0);

        Resampler stream{spec, {.backend = plain.backend(), .steady = true}};
        EXPECT_EQ(stream.held_frames(), 0);
        Audio<float> output{1, expected.frames()};
        Frames consumed = 0, produced = 0;
        while (consumed < input.frames()) {
            const Frames frames =
                std::min(input.frames() - consumed,
                         static_cast<Frames>(random() % (input.frames() / 9 + 2)));
            produced +=
                stream.push(input.view().slice(consumed, frames), output.view().from(produced))
                    .produced;
            consumed += frames;
            ASSERT_EQ(produced, output_length(spec, consumed));
        }
        EXPECT_EQ(stream.flush(output.view().from(produced)).produced, plain.latency_frames());
        EXPECT_TRUE(same_bits(output, expected));
    }
}

TEST_P(Streams, AnEmptyResultIsValid) {
    auto stream = resampler({44'100, 16'000});
    EXPECT_EQ(stream.push({}, {}).status, Status::ok);
    EXPECT_EQ(stream.pull({}, {}).status, Status::ok);
    const auto input = noise(1, 2);
    const Progress step = stream.push(input.view(), {});
    EXPECT_EQ(step.status, Status::ok);
    EXPECT_EQ(step.consumed, 2);
    EXPECT_EQ(step.produced, 0);
    stream.reset();
    EXPECT_EQ(convert(stream, noise(1, 882), blocks_of(2)).frames(), 320);
}

TEST_P(Streams, TheStatedInputYieldsExactlyWhatIsPulled) {
    for (const ResampleSpec& spec : many_specs()) {
        const auto input = noise(1, input_for_about(spec, 40'000));
        auto stream = resampler(spec);
        Audio<float> output{1, 2'000};
        Frames consumed = 0, produced = 0;
        for (const Frames wanted : {480, 480, 1, 0, 7, 552, 480}) {
            const Frames needed = stream.input_frames_for(wanted);
            ASSERT_LE(needed, stream.max_input_frames(wanted));
            if (needed > 0) {
                ASSERT_LT(stream.output_frames_for(needed - 1), wanted) << "less would have done";
            }
            // Given more than it needs, it takes no more.
            const auto offered = input.view().slice(consumed, needed + wanted % 2);
            const Progress step = stream.pull(offered, output.view().slice(produced, wanted));
            ASSERT_EQ(step.consumed, needed) << describe(spec);
            ASSERT_EQ(step.produced, wanted) << describe(spec);
            consumed += needed;
            produced += wanted;
        }
        stream.reset();
        EXPECT_TRUE(same_bits(output, convert(stream, input.cut(0, consumed)).cut(0, produced)))
            << describe(spec);
    }
}

TEST_P(Streams, TheStatedLargestOutputAndDelayAreNeverPassed) {
    for (const ResampleSpec& spec : many_specs()) {
        auto stream = resampler(spec);
        const auto input = noise(1, 512);
        Audio<float> output{1, stream.max_output_frames(512)};
        for (int block = 0; block < 30; ++block) {
            // A pull in between can leave output waiting.
            if (block % 3 == 2)
                static_cast<void>(stream.pull(input.view(), output.view().slice(0, 1)));
            ASSERT_LE(stream.output_frames_for(512), output.frames()) << describe(spec);
            ASSERT_EQ(stream.push(input.view(), output.view()).consumed, 512);
            ASSERT_LE(stream.held_frames(), stream.latency_frames()) << describe(spec);
        }
    }
}

TEST_P(Streams, SmallBuffersLoseNothing) {
    for (const ResampleSpec& spec : many_specs()) {
        const auto input = noise(2, input_for_about(spec, 700));
        auto stream = resampler(spec, 2);
        const auto whole = convert(stream, input);
        stream.reset();
        Audio<float> output{2, whole.frames() + 20};
        const auto room = random_blocks(20, 2);
        Frames consumed = 0, produced = 0;
        while (consumed < input.frames() || stream.held_frames() > 0) {
            const auto out = output.view().slice(produced, room());
            const Progress step = consumed < input.frames()
                                      ? stream.push(input.view().from(consumed), out)
                                      : stream.flush(out);
            ASSERT_EQ(step.status, Status::ok);
            consumed += step.consumed;
            produced += step.produced;
        }
        EXPECT_TRUE(same_bits(output.cut(0, produced), whole)) << describe(spec);
    }
}

TEST_P(Streams, AResetLeavesExactZeros) {
    for (const ResampleSpec& spec : many_specs()) {
        for (const float level : {1.0F, -1.0F}) {
            auto stream = resampler(spec);
            const Audio<float> ones{1, 100, level};
            Audio<float> scratch{1, stream.max_output_frames(100)};
            ASSERT_EQ(stream.push(ones.view(), scratch.view()).consumed, 100);
            stream.reset();
            EXPECT_TRUE(same_bits(convert(stream, Audio<float>{1, 300}),
                                  Audio<float>{1, output_length(spec, 300)}))
                << describe(spec);
        }
    }
}

TEST_P(Streams, AFarPositionIsAsCleanAsTheStart) {
    for (const ResampleSpec spec : {ResampleSpec{44'100, 48'000}, ResampleSpec{16'000, 12'347},
                                    ResampleSpec{11'999'999, 12'000'000}}) {
        const auto input = noise<double>(1, 1'500);
        const auto expected = reference(spec, input.cut(-123, 1'623));
        auto stream = resampler(spec);
        for (const int bits : {31, 32, 40, 51}) {
            // Whole seconds keep the phase. The 123 frames more do not.
            const Frames seconds = (Frames{1} << bits) / spec.in_rate + 1;
            ASSERT_EQ(stream.seek(seconds * spec.in_rate + 123), Status::ok);
            const Frames first = output_length(spec, 123);
            EXPECT_LT(
                error_db(convert(stream, input), expected.cut(first, expected.frames() - first)),
                tolerance_db(spec.quality))
                << describe(spec) << " past 2^" << bits;
        }
        EXPECT_EQ(stream.seek(-1), Status::out_of_range);
        EXPECT_EQ(stream.seek(Frames{1} << 53), Status::out_of_range);
    }
}

TEST_P(Streams, BadSamplesAreCountedAndTouchNothingElse) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    for (const Quality quality : {Quality::high, Quality::best}) {
        auto stream = resampler({44'100, 48'000, quality}, 3);
        auto input = noise<double>(3, 1'000);
        input.at(500, 1) = 0;
        const auto clean = convert(stream, input);
        std::int64_t count = 0;
        for (const double bad : {std::nan(""), infinity, -infinity, 3e38, 1e300}) {
            input.at(500, 1) = bad;
            stream.reset();
            EXPECT_TRUE(same_bits(convert(stream, input, blocks_of(64)), clean)) << bad;
            EXPECT_EQ(stream.bad_samples(), ++count);
        }
    }
}

TEST_P(Streams, EqualRatesPassThroughUntouched) {
    auto input = tones({0.01, 0.499}, 500);
    input.at(1) = -0.0;
    input.at(2) = 1e-310;
    input.at(3) = 1e300;
    auto stream = resampler({48'000, 48'000}, 2);
    EXPECT_EQ(stream.latency_frames(), 0);
    EXPECT_TRUE(same_bits(convert(stream, input, random_blocks(64, 1)), input));
}

TEST_P(Streams, MinimumPhaseKeepsAnImpulsesTimeWithLittleDelay) {
    auto stream = resampler({16'000, 48'000, Quality::high, Phase::minimum});
    Audio<float> impulse{1, 400};
    impulse.at(100) = 1;
    EXPECT_EQ(loudest_frame(convert(stream, impulse)), 300);
    EXPECT_LE(stream.latency_frames(), 3 * 8);
    const ResamplerConfig least{.backend = GetParam().backend, .max_delay = 0};
    EXPECT_EQ(Resampler({16'000, 48'000}, least).latency_frames(), 3 * 96);
}

TEST_P(Streams, AFailedDeviceIsLeftWithoutALoss) {
    const ResampleSpec spec{44'100, 48'000};
    const auto device = std::make_shared<TroubledDevice>(GetParam().backend, Backend::cuda);
    auto stream = detail::Access::resampler_on(device, spec, {.channels = 2});
    const auto input = noise<double>(2, 2'000);
    const auto output = convert(stream, input, [&, blocks = 0]() mutable {
        if (++blocks == 10) device->trouble = Trouble::failure;
        return 100;
    });
    EXPECT_EQ(stream.backend(), Backend::cpu);
    EXPECT_LT(error_db(output, reference(spec, input)), tolerance_db(spec.quality));
}

TEST(Resampler, PullingSeekingAndResettingSuitAnAudioThread) {
    Resampler stream{{44'100, 48'000}};
    const auto input = noise(1, 600);
    Audio<float> first{1, 480}, again{1, 480};
    on_audio_thread([&] {
        static_cast<void>(stream.seek(44'100));
        static_cast<void>(stream.pull(input.view(), first.view()));
        stream.reset();
        static_cast<void>(stream.pull(input.view(), again.view()));
    });
    EXPECT_TRUE(same_bits(first, again));
    EXPECT_NE(first.at(479), 0);
}

TEST(Resampler, BadSettingsAreNamed) {
    const auto expect_refused = [](ResampleSpec spec, ResamplerConfig config, const char* words) {
        EXPECT_THAT([&] { Resampler(spec, config); }, ThrowsMessage<ConfigError>(HasSubstr(words)));
    };
    expect_refused({0, 48'000}, {}, "input rate in Hz is 0");
    expect_refused({48'000, 12'000'001}, {}, "from 1 to 12000000");
    expect_refused({1, 1'025}, {}, "at most 1024");
    expect_refused({1'025, 1}, {}, "at most 1024");
    expect_refused({1, 2, static_cast<Quality>(9)}, {}, "quality is 9");
    expect_refused({1, 2}, {.channels = 0}, "channels is 0");
    expect_refused({1, 2}, {.channels = 1'025}, "from 1 to 1024");
    expect_refused({1, 2}, {.backend = static_cast<Backend>(9)}, "backend is 9");
}

TEST(Resampler, BadCallsChangeNothing) {
    Resampler stream{{44'100, 48'000}, {.channels = 2}};
    const auto input = noise(2, 500);
    Audio<float> output{2, 600}, mono{1, 600};
    const float* const half_missing[] = {input.samples.data(), nullptr};
    EXPECT_EQ(stream.push(mono.view(), output.view()).status, Status::wrong_channels);
    EXPECT_EQ(stream.pull(input.view(), mono.view()).status, Status::wrong_channels);
    EXPECT_EQ(stream.flush(mono.view()).status, Status::wrong_channels);
    EXPECT_EQ(stream.push(ConstAudioView::planar(half_missing, 2, 9), output.view()).status,
              Status::invalid_view);
    EXPECT_EQ(stream.push(input.view().slice(0, -1), output.view()).status, Status::invalid_view);
    Resampler fresh{{44'100, 48'000}, {.channels = 2}};
    EXPECT_TRUE(same_bits(convert(stream, input), convert(fresh, input)));
    EXPECT_EQ(stream.push(input.view(), output.view()).status, Status::flushed);
    EXPECT_EQ(stream.flush(output.view()).produced, 0);
}

}  // namespace
}  // namespace sincline::test
