// Channel counts on each side of a full vector or texel, through every processor. The clips are
// short, so that a simulator can check these too.
#include <sincline/batch_amp.hpp>
#include <sincline/batch_convolver.hpp>

#include <map>

#include "engine/chain/pipeline.hpp"
#include "engine/core/access.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"
#include "tests/support/random_amp.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/responses.hpp"
#include "tests/support/runtime.hpp"

namespace sincline::test {
namespace {

/// A simulator has time for only a full texel and a padded one.
const bool simulated = std::getenv("SINCLINE_SIMULATED");  // NOLINT(concurrency-mt-unsafe)
const auto channel_counts = simulated ? std::vector{5} : std::vector{1, 2, 3, 4, 5, 7, 33};

/// One WaveNet on each channel, by the format's formulas.
struct AmpCase {
    AmpCase(int channels, unsigned seed)
        : input{noise(channels, 70, seed)}, expected{channels, 70} {
        constexpr Frames silence = 1800;
        for (int c = 0; c < channels; ++c) {
            Signals x{std::vector<double>(silence)};
            for (Frames t = 0; t < input.frames(); ++t) x[0].push_back(input.at(t, c));
            const auto [json, y] = AmpMaker{seed, 9}.wavenet(x);
            if (c == 0) {
                text = json;
                expected = {channels * static_cast<int>(y.size()), input.frames()};
            }
            for (int o = 0; o < std::ssize(y); ++o) {
                for (Frames t = 0; t < input.frames(); ++t)
                    expected.at(t, c * static_cast<int>(y.size()) + o) = y[o][silence + t];
            }
        }
    }

    std::string text;
    Audio<float> input;
    Audio<double> expected;
};

const AmpCase& amp_case(int channels) {
    static std::map<int, AmpCase> cases;
    return cases.try_emplace(channels, channels, 100 + channels).first->second;
}

Response matrix_for(int channels) {
    return random_matrix(channels, channels, 1, [&](int input, int output) {
        return input == output ? 900 / channels + 70 : output == 0 ? 70 : 0;
    });
}

/// With no engine, since that would give up on a device as slow as a simulator.
Audio<float> run(const Processor& processor, Backend backend, const Audio<float>& input,
                 Frames block) {
    const detail::Chain chain{std::array{processor}};
    const detail::HostRings rings{chain, input.channels, block};
    const auto device = detail::open_device(backend);
    detail::Pipeline pipeline{chain, device, rings, detail::Pipeline::Feed::staged};
    const auto queue = device->make_queue(false);
    pipeline.restart(0, {0});
    Audio<float> output{rings.output().channels, input.frames()};
    for (Frames at = 0; at < input.frames(); at += block) {
        const Frames frames = std::min(block, input.frames() - at);
        write(rings.input(), at, input.view().slice(at, frames));
        EXPECT_EQ(pipeline.run(at + frames, *queue), nullptr);
        read(rings.output(), at, output.view().slice(at, frames));
    }
    return output;
}

TEST_P(EveryKernel, ChannelsAreResampledAlike) {
    const ResampleSpec specs[] = {{44'100, 48'000, Quality::fast},
                                  {16'000, 12'347, Quality::fast},
                                  {.in_rate = 8'000,
                                   .out_rate = 9'000,
                                   .quality = Quality::fast,
                                   .variable = RatioRange{0.7, 2}},
                                  {3, 2, Quality::best}};
    for (const int channels : channel_counts) {
        const auto input = noise<double>(channels, 30);
        for (const ResampleSpec& spec : specs) {
            auto stream = resampler(spec, channels);
            EXPECT_LT(error_db(convert(stream, input, blocks_of(19)), reference(spec, input)),
                      tolerance_db(spec.quality))
                << channels << " channels, " << describe(spec);
            EXPECT_EQ(stream.backend(), GetParam().backend);
        }
    }
}

TEST_P(EveryKernel, ChannelsAreConvolvedAlike) {
    for (const int channels : channel_counts) {
        const Response response = matrix_for(channels);
        const auto input = noise(channels, response.frames() + 30);
        const auto output = run(Processor::convolver(response), GetParam().backend, input, 50);
        EXPECT_LT(error_db(output, direct(response, input)), -120) << channels;
    }
}

TEST_P(EveryKernel, ChannelsAreAmplifiedAlike) {
    for (const int channels : channel_counts) {
        const auto& [text, input, expected] = amp_case(channels);
        EXPECT_LT(
            error_db(run(Processor::amp(AmpModel::parse(text), {0}), GetParam().backend, input, 37),
                     expected),
            -100)
            << channels;
    }
}

TEST_P(EveryClipKernel, ChannelsAreResampledAlikeInBatchesAndBanks) {
    for (const int channels : channel_counts) {
        SCOPED_TRACE(channels);
        const auto input = noise<double>(channels, 600 / channels + 30);
        for (const ResampleSpec spec :
             {ResampleSpec{44'100, 48'000, Quality::fast}, {16'000, 12'347, Quality::fast}}) {
            const Audio<double> expected = reference(spec, input);
            const Clip clip{placed(input), Rates{static_cast<double>(spec.in_rate),
                                                 static_cast<double>(spec.out_rate)}};
            const Array result =
                resampler({spec.quality}).run({&clip, 1}, {.type = SampleType::float32})[0];
            EXPECT_LT(error_db(fetch<float>(result), expected), -110);

            StreamBank streams = bank({.out_rate = spec.out_rate, .quality = spec.quality});
            for (int c = 0; c < channels; ++c) {
                const StreamId id = streams.add({spec.in_rate, SampleType::float32});
                const std::vector<double> samples = input.channel(c).samples;
                streams.push(id, std::vector<float>(samples.begin(), samples.end()).data(),
                             input.frames());
                streams.finish(id);
            }
            EXPECT_LT(error_db(fetch<float>(streams.step().audio), expected), -110);
        }
    }
}

TEST_P(EveryClipKernel, ChannelsAreResampledAlikeByALongFilter) {
    const auto input = noise<double>(channel_counts.back(), 100);
    const Clip clip{placed(input), Rates{4, 1}};
    const Array result = resampler().run({&clip, 1}, {.type = SampleType::float32})[0];
    EXPECT_LT(error_db(fetch<float>(result), reference({4, 1}, input)), -120);
}

TEST_P(EveryClipKernel, ChannelsAreConvolvedAndAmplifiedAlikeInBatches) {
    for (const int channels : channel_counts) {
        SCOPED_TRACE(channels);
        const auto input = noise(channels, 100), taps = noise(channels, 600 / channels, 2);
        const ConvolverClip wet{placed(input), Taps{placed(taps)}};
        const auto convolved =
            fetch<float>(detail::Access::convolver_on(runtime_, {}, {}).run({&wet, 1})[0]);
        const Response response = Response::of_channels(taps.view(), 48'000, channels);
        EXPECT_LT(error_db(convolved, direct(response, input.cut(0, convolved.frames()))), -120);

        const AmpCase& amp = amp_case(channels);
        const AmpClip clip{placed(amp.input), AmpModel::parse(amp.text), AmpMaker::rate};
        EXPECT_LT(
            error_db(fetch<float>(detail::Access::amps_on(runtime_, {}, {}).run({&clip, 1})[0]),
                     amp.expected),
            -100);
    }
}

}  // namespace
}  // namespace sincline::test
