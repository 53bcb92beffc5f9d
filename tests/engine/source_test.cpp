// The generator as a live source, and its C interface.
#include <gmock/gmock.h>
#include <sincline/sincline.h>
#include <sincline/generator_source.hpp>

#include <cmath>
#include <thread>

#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"
#include "tests/support/wavenet.hpp"

namespace sincline::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const Wavenet& net() {
    static const Wavenet made{{.classes = 256, .bands = 3, .hop = 20}};
    return made;
}

std::vector<float> frames_of(int count) {
    return uniform(3L * count, -1, 1, 5);
}

std::vector<float> offline(const std::vector<float>& mel, Backend backend = Backend::cpu) {
    Generator generator{net().model(), {.seed = 3, .backend = backend}};
    const StreamId ids[] = {generator.add()};
    const Array audio =
        generator.run(ids, {.mel = {.data = mel.data(), .frames = std::ssize(mel)}}).audio;
    const auto* samples = static_cast<const float*>(audio.host_data());
    return {samples, samples + audio.view().frames};
}

std::vector<float> at_48_khz(const std::vector<float>& audio) {
    Resampler resampler{{.in_rate = 16'000, .out_rate = 48'000}};
    std::vector<float> made(3 * audio.size());
    const auto out = AudioView::interleaved(made.data(), 1, std::ssize(made));
    const Progress step =
        resampler.push(ConstAudioView::interleaved(audio.data(), 1, std::ssize(audio)), out);
    EXPECT_EQ(step.produced + resampler.flush(out.from(step.produced)).produced, out.frames());
    return made;
}

/// Appends a block to `heard`.
Frames pull(GeneratorSource& source, std::vector<float>& heard, Frames frames) {
    heard.resize(heard.size() + frames, 9);
    const auto block = AudioView::interleaved(&heard[heard.size() - frames], 1, frames);
    return on_audio_thread([&] { return source.pull(block); }).produced;
}

class Source : public testing::TestWithParam<Backend> {
protected:
    void SetUp() override {
        if (const std::string reason = absence(GetParam()); !reason.empty()) GTEST_SKIP() << reason;
    }
};
INSTANTIATE_TEST_SUITE_P(On, Source, testing::Values(Backend::cpu, Backend::cuda),
                         [](const auto& test) { return name(test.param); });

TEST_P(Source, GivesWhatAGeneratorWouldAtAnyRate) {
    const std::vector<float> mel = frames_of(50), wanted = offline(mel, GetParam());
    for (const int rate : {0, 48'000}) {
        GeneratorSource source{
            net().model(),
            {.out_rate = rate, .ahead_seconds = 0.01, .seed = 3, .backend = GetParam()}};
        std::vector<float> heard;
        EXPECT_EQ(pull(source, heard, 10), 0);
        EXPECT_THAT(std::exchange(heard, {}), testing::Each(0));
        source.push(std::span{mel}.first(21));
        source.push(std::span{mel}.subspan(21));
        source.finish();
        while (!source.stats().ended) {
            source.wait_until_ready();
            ASSERT_LE(source.stats().ready_frames, rate == 0 ? 160 : 480);
            const Frames produced = pull(source, heard, 67);
            heard.resize(heard.size() - 67 + produced);
        }
        EXPECT_EQ(heard, rate == 0 ? wanted : at_48_khz(wanted));
        EXPECT_EQ(source.stats().starved_frames, 0);
        EXPECT_EQ(source.stats().waiting_values, 0);
    }
}

TEST_P(Source, PlaysThroughAnEngine) {
    const std::vector<float> mel = frames_of(30), wanted = at_48_khz(offline(mel, GetParam()));
    GeneratorSource source{net().model(), {.seed = 3, .backend = GetParam()}};
    source.push(mel);
    source.finish();
    source.wait_until_ready();
    Engine engine{{Processor::resampler({.in_rate = 16'000, .out_rate = 48'000})},
                  {.block_frames = 64, .backend = GetParam(), .pace = Pace::output}};
    engine.set_offline(true);
    std::vector<double> block(2L * 500), heard;
    while (std::ssize(heard) < 2 * (engine.latency_frames() + std::ssize(wanted))) {
        const auto in = AudioView::interleaved(block.data(), 2, engine.input_frames_for(64));
        ASSERT_EQ(source.pull(in).status, Status::ok);
        heard.resize(heard.size() + 128);
        const auto out = AudioView::interleaved(&heard[heard.size() - 128], 2, 64);
        ASSERT_EQ(engine.process(in, out).produced, 64);
    }
    for (std::size_t i = 0; i < 2 * wanted.size(); ++i) {
        ASSERT_NEAR(heard[2 * engine.latency_frames() + i], wanted[i / 2], 1e-5) << i;
    }
}

TEST(GeneratorSource, AGapIsFadedAndCountedAndLosesNothing) {
    const std::vector<float> mel = frames_of(20), wanted = offline(mel);
    GeneratorSource source{net().model(), {.seed = 3}};
    std::vector<float> heard;
    source.push(std::span{mel}.first(30));
    source.wait_until_ready();
    EXPECT_EQ(pull(source, heard, 300), 200);
    source.push(std::span{mel}.subspan(30));
    source.finish();
    source.wait_until_ready();
    EXPECT_EQ(pull(source, heard, 300), 200);
    EXPECT_EQ(source.stats().starved_frames, 100);
    EXPECT_TRUE(source.stats().ended);

    for (int i = 0; i < 600; ++i) {
        const float out = wanted[199] * static_cast<float>(std::max(263 - i, 0)) / 64;
        const float in = static_cast<float>(std::min(i - 299, 64)) / 64;
        const float sample = i < 200   ? wanted[i]
                             : i < 300 ? out
                             : i < 500 ? wanted[i - 100] * in
                                       : 0;
        ASSERT_NEAR(heard[i], sample, 1e-6) << i;
    }
}

TEST(GeneratorSource, LosesNothingToAnImpatientListener) {
    const std::vector<float> mel = frames_of(40);
    GeneratorSource source{net().model(), {.ahead_seconds = 0.005}};
    const std::jthread feeder{[&] {
        for (std::size_t i = 0; i < mel.size(); i += 3) source.push({&mel[i], 3});
        source.finish();
    }};
    Frames produced = 0;
    for (std::vector<float> heard; !source.stats().ended; heard.clear()) {
        produced += pull(source, heard, 33);
        std::this_thread::yield();
    }
    EXPECT_EQ(produced, 800);
}

TEST(GeneratorSource, RefusesWhatItCannotPlayAndStopsWhileFull) {
    EXPECT_THAT([] { return GeneratorSource(net().model(), {.ahead_seconds = NAN}); },
                ThrowsMessage<ConfigError>(HasSubstr("ahead_seconds")));
    GeneratorSource source{net().model(), {.ahead_seconds = 0.001}};
    EXPECT_THAT([&] { source.push(std::vector<float>(4)); },
                ThrowsMessage<ConfigError>(HasSubstr("a multiple of 3")));
    EXPECT_EQ(source.pull(AudioView::interleaved<float>(nullptr, 1, 4)).status,
              Status::invalid_view);
    source.push(frames_of(1000));
    source.finish();
    EXPECT_THROW(source.push(frames_of(1)), ConfigError);
    source.wait_until_ready();
    EXPECT_EQ(source.stats().ready_frames, 16);
    EXPECT_EQ(source.stats().waiting_values, 999 * 3);
    source = GeneratorSource{net().model()};
}

template <class Struct>
Struct sized() {
    Struct made{};
    made.size = sizeof made;
    return made;
}

TEST(CGenerator, DoesWhatTheClassesDo) {
    const std::vector<std::byte> file = net().file();
    sincline_generator_model* model = nullptr;
    EXPECT_EQ(sincline_generator_model_parse(file.data(), 100, &model), SINCLINE_FORMAT_ERROR);
    ASSERT_EQ(sincline_generator_model_parse(file.data(), file.size(), &model), SINCLINE_OK);
    auto info = sized<sincline_generator_info>();
    ASSERT_EQ(sincline_generator_model_get_info(model, &info), SINCLINE_OK);
    EXPECT_EQ(std::tuple(info.layers, info.residual_channels, info.skip_channels, info.mel->hop),
              std::tuple(3, 5, 7, 20));

    const std::vector<float> speech = uniform(190, -1, 1, 1);
    std::vector<float> mel(30);
    EXPECT_EQ(sincline_mel_features(info.mel, speech.data(), 190, mel.data(), 29),
              SINCLINE_OUTPUT_TOO_SMALL);
    ASSERT_EQ(sincline_mel_features(info.mel, speech.data(), 190, mel.data(), 30), SINCLINE_OK);
    EXPECT_EQ(mel, mel_features(net().model().info().mel.value_or(MelRecipe{}), speech));

    auto config = sized<sincline_generator_config>();
    auto source_config = sized<sincline_source_config>();
    config.seed = source_config.seed = 3;
    sincline_generator* generator = nullptr;
    sincline_source* source = nullptr;
    ASSERT_EQ(sincline_generator_create(model, &config, &generator), SINCLINE_OK);
    ASSERT_EQ(sincline_source_create(model, &source_config, &source), SINCLINE_OK);
    sincline_generator_model_destroy(model);

    sincline_stream_id id = 0;
    ASSERT_EQ(sincline_generator_add(generator, nullptr, &id), SINCLINE_OK);
    sincline_array_view view{mel.data(), 1, 30, 0, 1, {}, SINCLINE_TYPE_DEFAULT, 0};
    auto chunk = sized<sincline_generator_chunk>();
    chunk.mel = &view;
    chunk.logits = 1;
    sincline_generated* made = nullptr;
    ASSERT_EQ(sincline_generator_run(generator, &id, 1, &chunk, &made), SINCLINE_OK);
    EXPECT_EQ(sincline_generator_remove(generator, id), SINCLINE_OK);
    EXPECT_EQ(sincline_generator_remove(generator, id), SINCLINE_CONFIG_ERROR);
    sincline_generator_destroy(generator);
    auto parts = sized<sincline_generated_info>();
    ASSERT_EQ(sincline_generated_get_info(made, &parts), SINCLINE_OK);
    ASSERT_EQ(sincline_array_get_view(parts.logits, &view), SINCLINE_OK);
    EXPECT_EQ(view.frames, 200 * 256);
    ASSERT_EQ(sincline_array_get_view(parts.audio, &view), SINCLINE_OK);
    EXPECT_THAT(offline(mel), testing::ElementsAreArray(static_cast<const float*>(view.data), 200));
    sincline_generated_destroy(made);

    EXPECT_EQ(sincline_source_push(source, mel.data(), 30), SINCLINE_OK);
    EXPECT_EQ(sincline_source_finish(source), SINCLINE_OK);
    EXPECT_EQ(sincline_source_wait_until_ready(source), SINCLINE_OK);
    std::vector<float> heard(200);
    const sincline_output out{heard.data(), nullptr, 200, 1, SINCLINE_TYPE_DEFAULT, 0, 0};
    EXPECT_EQ(sincline_source_pull(source, &out, nullptr), SINCLINE_OK);
    EXPECT_EQ(heard, offline(mel));
    auto stats = sized<sincline_source_stats>();
    EXPECT_EQ(sincline_source_get_stats(source, &stats), SINCLINE_OK);
    EXPECT_EQ(stats.ended, 1);
    sincline_source_destroy(source);
}

}  // namespace
}  // namespace sincline::test
