// A mix is its matrix, live and in clips.
#include <gmock/gmock.h>
#include <sincline/batch_chain.hpp>

#include "engine/core/access.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"
#include "tests/support/runtime.hpp"

namespace sincline::test {
namespace {

using Matrix = std::vector<std::vector<float>>;

constexpr std::int64_t rate = 48'000;
constexpr double rounding_db = -130;  // of a sum of up to 64 floats

/// Among them, one that travels in a CUDA launch, one that cannot, and one with no parameters.
constexpr std::pair<int, int> shapes[] = {{2, 1}, {1, 2}, {2, 2}, {3, 6}, {5, 64}};

Matrix random_matrix(int outputs, int inputs, unsigned seed) {
    Matrix matrix;
    for (int row = 0; row < outputs; ++row) matrix.push_back(noise(1, inputs, seed + row).samples);
    return matrix;
}

/// `matrix_at` gives the matrix at a frame.
template <class MatrixAt>
Audio<double> mixed(const Audio<float>& input, MatrixAt matrix_at) {
    const auto outputs = static_cast<int>(matrix_at(0).size());
    const auto inputs = static_cast<int>(matrix_at(0).front().size());
    Audio<double> output{input.channels / inputs * outputs, input.frames()};
    for (Frames f = 0; f < input.frames(); ++f) {
        const Matrix& matrix = matrix_at(f);
        for (int row = 0; row < output.channels; ++row) {
            for (int i = 0; i < inputs; ++i) {
                output.at(f, row) +=
                    double{matrix[row % outputs][i]} * input.at(f, row / outputs * inputs + i);
            }
        }
    }
    return output;
}

Audio<double> mixed(const Audio<float>& input, const Matrix& matrix) {
    return mixed(input, [&](Frames) -> const Matrix& { return matrix; });
}

TEST_P(EveryKernel, AMixIsItsMatrixLive) {
    for (const auto& [outputs, inputs] : shapes) {
        const Matrix matrix = random_matrix(outputs, inputs, 3);
        const auto input = noise(2 * inputs, 1'500);
        Engine engine{{Processor::mix(rate, matrix)},
                      on_target({.channels = input.channels, .block_frames = 300})};
        const auto output = play(engine, input, random_blocks(300, 1), Caller::offline);
        EXPECT_LT(error_db(output, mixed(input, matrix)), rounding_db) << inputs;
        EXPECT_EQ(engine.backend(), GetParam().backend);
    }
}

TEST_P(EveryKernel, EachEntryOfAMixGlidesOnItsOwn) {
    for (const int inputs : {2, 9}) {
        const Matrix first = random_matrix(2, inputs, 4);
        const auto input = noise(inputs, 2'000);
        Engine engine{{Processor::mix(rate, first)},
                      on_target({.channels = inputs, .block_frames = 100})};
        ASSERT_EQ(engine.set_parameter({0, inputs, 2, 333, 512}), Status::ok);
        const auto expected = mixed(input, [&](Frames f) {
            Matrix matrix = first;
            const auto part = static_cast<float>(std::clamp<Frames>(f - 333, 0, 512)) / 512;
            matrix[1][0] = std::lerp(first[1][0], 2.0F, part);
            return matrix;
        });
        EXPECT_LT(error_db(play(engine, input, random_blocks(100, 2), Caller::offline), expected),
                  rounding_db);
    }
}

TEST_P(EveryKernel, AMixFeedsAProcessorInDouble) {
    const Processor best = Processor::resampler({rate, 32'000, Quality::best});
    const auto input = noise(2, 500);
    const auto run = [&](const std::vector<Processor>& chain, const Audio<float>& audio) {
        Engine engine{chain, on_target({.channels = audio.channels, .block_frames = 64})};
        return play(engine, audio, blocks_of(64), Caller::offline);
    };
    EXPECT_LT(
        error_db(run({Processor::mix(rate, {{0, 1}}), best}, input), run({best}, input.channel(1))),
        rounding_db);
}

TEST_P(EveryRuntime, EachClipIsMixedByItsOwnMatrix) {
    std::vector<Matrix> matrices;
    std::vector<Audio<float>> inputs;
    std::vector<Processor> mixes;
    std::vector<ChainClip> clips;
    for (unsigned i = 0; i < 40; ++i) {
        const auto [outputs, channels] = shapes[i % std::size(shapes)];
        mixes.push_back(
            Processor::mix(rate, matrices.emplace_back(random_matrix(outputs, channels, 7 * i))));
        inputs.push_back(noise(channels * static_cast<int>(1 + i % 2), 40 + 37 * i, i));
    }
    clips.reserve(mixes.size());
    for (std::size_t i = 0; i < mixes.size(); ++i)
        clips.push_back({placed(inputs[i]), {&mixes[i], 1}});
    const std::vector<Array> results = detail::Access::chain_on(runtime_, {}, {}).run(clips);
    for (std::size_t i = 0; i < results.size(); ++i)
        EXPECT_LT(error_db(fetch<float>(results[i]), mixed(inputs[i], matrices[i])), rounding_db);
}

TEST_P(EveryRuntime, PickingAChannelIsExactWhateverTheOthersHold) {
    auto input = noise(3, 333);
    for (Frames f = 0; f < input.frames(); ++f) input.at(f, f % 2 * 2) = f % 3 ? NAN : INFINITY;
    const Processor pick = Processor::mix(rate, {{0, 1, 0}, {0, 0, 0}});
    const ChainClip clips[] = {{placed(input), {&pick, 1}}};
    const auto output = fetch<float>(detail::Access::chain_on(runtime_, {}, {}).run(clips).front());
    EXPECT_TRUE(same_bits(output.channel(0), input.channel(1)));
    EXPECT_TRUE(same_bits(output.channel(1), Audio<float>{1, input.frames()}));
}

TEST(Mix, NamesItsEntriesUnlessThereAreTooMany) {
    const Processor mix = Processor::mix(rate, {{1, 2, 3}, {4, 5, 6}});
    ASSERT_EQ(mix.parameters().size(), 6U);
    EXPECT_EQ(mix.parameters()[3].name, "out1_in0");
    EXPECT_EQ(mix.parameters()[3].initial, 4);
    EXPECT_EQ(mix.outputs(9), 6);
    EXPECT_EQ(Processor::mix(rate, random_matrix(16, 16, 1)).parameters().size(), 256U);
    EXPECT_TRUE(Processor::mix(rate, random_matrix(16, 17, 1)).parameters().empty());
}

TEST(Mix, SaysWhatIsWrongWithAMatrix) {
    const std::pair<Matrix, const char*> cases[] = {
        {{}, "rows"},
        {Matrix(65, {1}), "rows"},
        {Matrix(1), "columns"},
        {{{1, 0}, {1}}, "row 1 of a mix has 1 entries"},
        {{{1, NAN}}, "out0_in1"},
        {{{1, 1, 1}}, "3 channels at a time"},
    };
    for (const auto& each : cases) {
        EXPECT_THAT([&] { return Processor::mix(rate, each.first).outputs(2); },
                    testing::ThrowsMessage<ConfigError>(testing::HasSubstr(each.second)));
    }
}

}  // namespace
}  // namespace sincline::test
