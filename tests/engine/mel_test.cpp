// Mel features of whole clips, on every back end.
#include <gmock/gmock.h>
#include <sincline/chain.hpp>

#include "engine/core/access.hpp"
#include "tests/support/cpu_targets.hpp"
#include "tests/support/mel_reference.hpp"
#include "tests/support/runtime.hpp"

namespace sincline::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// A band of noise that happens to be weak holds float's rounding of the whole frame.
constexpr double mel_tolerance = 2e-3;

Audio<float> mono_floats(const Audio<double>& audio) {
    Audio<float> made;
    made.samples.assign(audio.samples.begin(), audio.samples.end());
    return made;
}

Audio<float> on_this_thread(const MelRecipe& recipe, const Audio<float>& audio) {
    Audio<float> made;
    made.samples = mel_features(recipe, audio.samples);
    return made;
}

BatchChain batch_for(const std::shared_ptr<detail::Runtime>& runtime,
                     std::optional<std::int64_t> wave_bytes = {}) {
    return detail::Access::chain_on(runtime, {.backend = runtime->location().backend}, wave_bytes);
}

class EveryMelKernel : public OnTarget {};

INSTANTIATE_TEST_SUITE_P(On, EveryMelKernel, testing::ValuesIn(cpu_targets()),
                         testing::PrintToStringParamName());

TEST_P(EveryMelKernel, MatchesTheReference) {
    for (const MelRecipe& recipe : odd_recipes) {
        const auto audio = noise<double>(1, 19 * recipe.hop + 3);
        EXPECT_LT(
            largest_gap(on_this_thread(recipe, mono_floats(audio)), mel_reference(recipe, audio)),
            mel_tolerance)
            << recipe.fft_size;
    }
}

TEST_P(EveryRuntime, MelFeaturesOfAnyLengthMatchTheReference) {
    const BatchChain batch = batch_for(runtime_);
    std::mt19937 random{5};
    for (const MelRecipe& recipe : odd_recipes) {
        std::vector<Audio<double>> inputs;
        std::vector<ChainClip> clips;
        for (const int frames : {0, 1, 2, recipe.hop - 1, recipe.hop, recipe.window / 2,
                                 recipe.window, static_cast<int>(random() % (9 * recipe.hop))}) {
            Audio<double>& audio = inputs.emplace_back(noise<double>(3, frames, random()));
            // Each row has a floor of its own, and one reaches it.
            for (Frames f = 0; f < frames; ++f) audio.at(f, 1) *= f < frames / 3 ? 0.25 : 0x1p-20;
            clips.push_back({.input = placed(audio), .features = recipe});
        }
        const std::vector<Array> results = batch.run(clips);
        for (std::size_t i = 0; i < clips.size(); ++i) {
            const Audio<float> made = fetch<float>(results[i]);
            EXPECT_EQ(made.frames(), mel_frames(recipe, inputs[i].frames()) * recipe.bands);
            // One or two samples, mirrored, are a pure tone, and leave only rounding elsewhere.
            const double tolerance = inputs[i].frames() > 2 ? 5 * mel_tolerance : 20;
            for (int row = 0; row < 3; ++row) {
                EXPECT_LT(
                    largest_gap(made.channel(row), mel_reference(recipe, inputs[i].channel(row))),
                    tolerance)
                    << recipe.fft_size << ", " << inputs[i].frames() << " frames, row " << row;
            }
        }
    }
}

TEST_P(EveryRuntime, AChainEndsInTheFeaturesOfItsAudioHoweverItIsCut) {
    const auto audio = noise(5, 9'000);
    const fx::Filter highpass{FilterKind::highpass, 100};
    for (const bool levelled : {false, true}) {
        std::vector<fx::Step> steps{highpass, fx::Gain{-3}};
        if (levelled) steps.emplace_back(fx::Loudness{-30});
        const auto run = [&](const fx::Step& last, const BatchChain& batch) {
            std::vector<fx::Step> all = steps;
            all.push_back(last);
            const SpecClip clip{placed(audio), 11'025, all, 1};
            return fetch<float>(ChainJob{{&clip, 1}}.run(batch)[0]);
        };
        const BatchChain roomy = detail::Access::chain_on(runtime_, {}, {});
        const Audio<float> heard = run(fx::Resample{16'000}, roomy);
        const Audio<float> made = run(fx::Mel{MelRecipe::whisper()}, roomy);
        ASSERT_EQ(made.frames(), 81 * 80);
        for (int row = 0; row < 5; ++row) {
            const auto expected = on_this_thread(MelRecipe::whisper(), heard.channel(row));
            EXPECT_LT(largest_gap(made.channel(row), expected), mel_tolerance);
        }
        const BatchChain tight = detail::Access::chain_on(runtime_, {}, 20'000);
        EXPECT_TRUE(same_bits(run(fx::Mel{MelRecipe::whisper()}, tight), made));
    }
}

TEST_P(EveryRuntime, BadSamplesAreSilenceToMelFeaturesAndHugeOnesStayFinite) {
    auto audio = noise(3, 2'000);
    for (Frames f = 0; f < audio.frames(); ++f) {
        const bool bad = f % 300 == 0;
        audio.at(f, 1) = bad ? 0 : audio.at(f, 0);
        audio.at(f, 2) *= 1e30F;
        if (bad) audio.at(f, 0) = std::array{NAN, INFINITY, -3e38F}[f / 300 % 3];
    }
    for (const MelRecipe& recipe : {MelRecipe::whisper(), MelRecipe::kaldi(), MelRecipe{}}) {
        const ChainClip clip{.input = placed(audio), .features = recipe};
        const Audio<float> made = fetch<float>(batch_for(runtime_).run({&clip, 1})[0]);
        EXPECT_TRUE(all_finite(made));
        EXPECT_TRUE(same_bits(made.channel(0), made.channel(1)));
    }
}

TEST_P(EveryRuntime, AnyNumberOfMelRecipesCanBeUsed) {
    const auto audio = noise(1, 1'000);
    const ArrayView input = placed(audio);
    std::vector<ChainClip> clips;
    for (int bands = 1; bands < 40; ++bands)
        clips.push_back({.input = input, .features = MelRecipe::kaldi(bands)});
    clips.push_back({.input = input, .features = MelRecipe{.window = 900, .fft_size = 16'384}});
    const std::vector<Array> results = batch_for(runtime_).run(clips);
    for (std::size_t i = 0; i < clips.size(); ++i) {
        const auto expected = on_this_thread(clips[i].features.value_or(MelRecipe{}), audio);
        EXPECT_LT(largest_gap(fetch<float>(results[i]), expected), mel_tolerance) << i;
    }
}

TEST(Mel, AStepIsReadStoredAndKeptToTheEnd) {
    const auto parsed = [](const std::vector<std::string>& words) {
        return ChainSpec::parse(words);
    };
    EXPECT_EQ(parsed({"gain=1", "mel=whisper,128"}).features(), MelRecipe::whisper(128));
    MelRecipe narrow = MelRecipe::kaldi();
    narrow.high_hz = 7'600.1;
    const ChainSpec chain = parsed({"mel=high=7600.1,style=kaldi"});
    EXPECT_EQ(ChainSpec::load(chain.save()).features(), narrow);

    const auto refused = [](const auto& call, const char* cause) {
        EXPECT_THAT(call, ThrowsMessage<ConfigError>(HasSubstr(cause)));
    };
    refused([&] { (void)parsed({"mel=whisper", "gain=1"}); }, "must end the chain");
    refused([&] { (void)parsed({"oversample=2", "mel=whisper"}); }, "must end the chain");
    refused([&] { (void)parsed({"mel=whisper,fft=410"}); }, "multiple of 16");
    refused([&] { (void)chain.build(16'000, 1); }, "features, not audio");
    const auto audio = noise(2, 500);
    const SpecClip clip{view_of(audio), 8'000, chain};
    const ChainJob job{{&clip, 1}};
    EXPECT_EQ(job.shape(0).frames, 4);
    EXPECT_EQ(job.shape(0).bands, 80);
    refused([&] { (void)job.run(BatchChain{}, {.type = SampleType::int16}); }, "cannot be int16");
    refused([&] { (void)job.run(BatchChain{}, {.interleaved = true}); }, "interleaved");
}

}  // namespace
}  // namespace sincline::test
