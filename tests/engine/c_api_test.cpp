// The C interface gives what the C++ one does, and turns every mistake into a code.
#include <gmock/gmock.h>
#include <sincline/sincline.h>
#include <sincline/batch.hpp>
#include <sincline/clock_bridge.hpp>

#include <dlpack/dlpack.h>

#include <array>
#include <thread>

#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"

// C leaves out members to ask for their defaults.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace sincline::test {
namespace {

using testing::HasSubstr;

template <class Handle>
using Owner = std::unique_ptr<Handle, void (*)(Handle*)>;

template <class Handle, class Create, class... Arguments>
Owner<Handle> make(Create create, void (*destroy)(Handle*), Arguments... arguments) {
    Handle* handle = nullptr;
    EXPECT_EQ(create(arguments..., &handle), SINCLINE_OK) << sincline_last_error();
    return {handle, destroy};
}

template <class Struct>
Struct sized(Struct value = {}) {
    value.size = sizeof value;
    return value;
}

sincline_input input(const Audio<float>& audio, Frames first, Frames frames) {
    return {.data = &audio.samples[first * audio.channels],
            .frames = frames,
            .channels = audio.channels};
}

sincline_output output(Audio<float>& audio, Frames first, Frames frames) {
    return {.data = &audio.samples[first * audio.channels],
            .frames = frames,
            .channels = audio.channels};
}

const auto to_48k = sized<sincline_spec>({.in_rate = 44'100, .out_rate = 48'000});
const auto stereo = sized<sincline_resampler_config>({.channels = 2});

Owner<sincline_resampler> resampler_of(const sincline_spec& spec) {
    return make(sincline_resampler_create, sincline_resampler_destroy, &spec, &stereo);
}

Audio<float> convert_in_c(sincline_resampler* resampler, const Audio<float>& audio) {
    Audio<float> result{2, sincline_resampler_max_output_frames(resampler, audio.frames()) + 1};
    const sincline_input in = input(audio, 0, audio.frames());
    sincline_output out = output(result, 0, result.frames());
    sincline_progress step{}, tail{};
    EXPECT_EQ(on_audio_thread([&] { return sincline_resampler_push(resampler, &in, &out, &step); }),
              SINCLINE_OK);
    EXPECT_EQ(step.consumed, audio.frames());
    const Frames held = sincline_resampler_held_frames(resampler);
    out = output(result, step.produced, result.frames() - step.produced);
    EXPECT_EQ(on_audio_thread([&] { return sincline_resampler_flush(resampler, &out, &tail); }),
              SINCLINE_OK);
    EXPECT_EQ(tail.produced, held);
    return result.cut(0, step.produced + tail.produced);
}

void expect_failure(sincline_status status, sincline_status expected, const std::string& cause) {
    EXPECT_EQ(status, expected) << cause;
    EXPECT_THAT(sincline_last_error(), HasSubstr(cause));
}

TEST(CApi, AResamplerGivesTheBitsOfTheCppOne) {
    const auto audio = noise(2, 1'000);
    for (const auto& [code, quality] : {std::pair{SINCLINE_QUALITY_DEFAULT, Quality::high},
                                        {SINCLINE_QUALITY_FAST, Quality::fast},
                                        {SINCLINE_QUALITY_HIGH, Quality::high},
                                        {SINCLINE_QUALITY_BEST, Quality::best}}) {
        const bool minimum = quality == Quality::fast;
        Resampler twin{{44'100, 48'000, quality, minimum ? Phase::minimum : Phase::linear}, {2}};
        sincline_spec spec = to_48k;
        spec.quality = code;
        spec.phase = minimum ? SINCLINE_PHASE_MINIMUM : SINCLINE_PHASE_LINEAR;
        const auto resampler = resampler_of(spec);
        EXPECT_TRUE(same_bits(convert_in_c(resampler.get(), audio), convert(twin, audio)));
        EXPECT_EQ(sincline_resampler_latency_frames(resampler.get()), twin.latency_frames());
        EXPECT_EQ(sincline_resampler_backend(resampler.get()), SINCLINE_BACKEND_CPU);
    }
}

TEST(CApi, PullTakesPlanesAndFillsStridesAtAChangingRatio) {
    sincline_spec spec = to_48k;
    spec.least_ratio = 1;
    spec.most_ratio = 2;
    const auto owner = resampler_of(spec);
    sincline_resampler* resampler = owner.get();
    Resampler twin{{.in_rate = 44'100, .out_rate = 48'000, .variable = RatioRange{1, 2}}, {2}};
    ASSERT_EQ(twin.seek(77), Status::ok);
    ASSERT_EQ(twin.set_ratio(1.5, 300), Status::ok);
    EXPECT_EQ(sincline_resampler_seek(resampler, 77), SINCLINE_OK);
    EXPECT_EQ(sincline_resampler_set_ratio(resampler, 3, 0), SINCLINE_BAD_RATIO);
    EXPECT_EQ(sincline_resampler_set_ratio(resampler, 1.5, 300), SINCLINE_OK);

    const auto audio = noise(2, 1'000), left = audio.channel(0), right = audio.channel(1);
    const std::array planes{left.samples.data(), right.samples.data()};
    std::array<double, 1'000> rows{};
    const sincline_input in{
        .planes = static_cast<const void*>(planes.data()), .frames = 1'000, .channels = 2};
    const sincline_output out{.data = rows.data(),
                              .frames = 500,
                              .channels = 2,
                              .type = SINCLINE_TYPE_FLOAT64,
                              .channel_stride = 500,
                              .frame_stride = 1};
    const Frames needed = sincline_resampler_input_frames_for(resampler, 500);
    sincline_progress step{};
    EXPECT_EQ(on_audio_thread([&] { return sincline_resampler_pull(resampler, &in, &out, &step); }),
              SINCLINE_OK);
    Audio<double> expected{2, 500};
    EXPECT_EQ(step.consumed, twin.pull(audio.view(), expected.view()).consumed);
    EXPECT_EQ(step.consumed, needed);
    for (int i = 0; i < 1'000; ++i) ASSERT_EQ(rows[i], expected.at(i % 500, i / 500));
    EXPECT_DOUBLE_EQ(sincline_resampler_ratio(resampler), twin.ratio());
    EXPECT_EQ(sincline_resampler_output_frames_for(resampler, 99), twin.output_frames_for(99));
    EXPECT_EQ(sincline_resampler_max_input_frames(resampler, 99), twin.max_input_frames(99));
}

TEST(CApi, AnAudioCallRefusesMistakesInRealTime) {
    const auto resampler = resampler_of(to_48k);
    auto audio = noise(2, 64);
    const auto push = [&](sincline_resampler* handle, sincline_input in) {
        sincline_progress step{7, 7};
        const sincline_status status =
            on_audio_thread([&] { return sincline_resampler_push(handle, &in, nullptr, &step); });
        EXPECT_EQ(step.consumed + step.produced, 0);
        EXPECT_STRNE(sincline_describe(status), sincline_describe(-1));
        return status;
    };
    const float* data = audio.samples.data();
    EXPECT_EQ(push(nullptr, input(audio, 0, 64)), SINCLINE_INVALID_ARGUMENT);
    EXPECT_EQ(push(resampler.get(), {.data = data, .frames = 64, .channels = 1}),
              SINCLINE_WRONG_CHANNELS);
    for (const sincline_input& in :
         {sincline_input{.frames = 64, .channels = 2},
          {.data = data, .planes = data, .frames = 64, .channels = 2},
          {.data = data, .frames = 64, .channels = 2, .type = SINCLINE_TYPE_INT16}}) {
        EXPECT_EQ(push(resampler.get(), in), SINCLINE_INVALID_VIEW);
    }
    EXPECT_EQ(sincline_resampler_seek(resampler.get(), -1), SINCLINE_OUT_OF_RANGE);
    EXPECT_EQ(sincline_resampler_latency_frames(nullptr), 0);

    audio.at(3) = std::nanf("");
    convert_in_c(resampler.get(), audio);
    EXPECT_EQ(sincline_resampler_bad_samples(resampler.get()), 1);
    EXPECT_EQ(push(resampler.get(), input(audio, 0, 64)), SINCLINE_FLUSHED);
    EXPECT_EQ(sincline_resampler_reset(resampler.get()), SINCLINE_OK);
    EXPECT_EQ(convert_in_c(resampler.get(), audio).frames(), 70);
}

TEST(CApi, AFailureToCreateNamesItsCauseOnItsOwnThread) {
    const auto other = resampler_of(to_48k);
    const auto create = [&](sincline_spec spec, sincline_resampler_config config) {
        sincline_resampler* handle = other.get();
        const sincline_status status = sincline_resampler_create(&spec, &config, &handle);
        EXPECT_EQ(handle, nullptr);
        return status;
    };
    using Config = sincline_resampler_config;
    expect_failure(create({.in_rate = 1, .out_rate = 1}, stereo), SINCLINE_INVALID_ARGUMENT,
                   "spec.size is 0");
    expect_failure(create(to_48k, {.size = ~std::size_t{3}}), SINCLINE_INVALID_ARGUMENT,
                   "config.size");
    // 256 would pass for 0 in a byte.
    expect_failure(create(to_48k, sized<Config>({.channels = 1, .backend = 256})),
                   SINCLINE_CONFIG_ERROR, "backend is 256");
    expect_failure(create(to_48k, sized<Config>({.channels = 1, .reserved = 1})),
                   SINCLINE_CONFIG_ERROR, "reserved");
    EXPECT_EQ(create(to_48k, sized<Config>(
                                 {.channels = 1, .backend = SINCLINE_BACKEND_CUDA, .device = 99})),
              SINCLINE_BACKEND_ERROR);
    expect_failure(sincline_resampler_create(&to_48k, &stereo, nullptr), SINCLINE_INVALID_ARGUMENT,
                   "NULL");
    std::jthread{[&] {
        EXPECT_STREQ(sincline_last_error(), "");
        expect_failure(create(to_48k, sized<Config>()), SINCLINE_CONFIG_ERROR, "channels is 0");
    }}.join();
    EXPECT_THAT(sincline_last_error(), HasSubstr("NULL"));
}

TEST(CApi, AMaxDelayOfZeroMeansTheLeastOnlyIfItIsFlagged) {
    using Config = sincline_resampler_config;
    const auto latency = [](Config config) {
        const auto made =
            make(sincline_resampler_create, sincline_resampler_destroy, &to_48k, &config);
        return sincline_resampler_latency_frames(made.get());
    };
    const auto expected = [](std::optional<double> max_delay) {
        return Resampler{{44'100, 48'000}, {.max_delay = max_delay}}.latency_frames();
    };
    EXPECT_EQ(latency(stereo), expected({}));
    EXPECT_EQ(latency(sized<Config>({.channels = 2, .has_max_delay = 1})), expected(0));
    EXPECT_EQ(latency(sized<Config>({.channels = 2, .max_delay = 0.5})), expected(0.5));
    EXPECT_EQ(latency({.size = offsetof(Config, max_delay), .channels = 2, .max_delay = 0.5}),
              expected({}));
    EXPECT_LT(expected(0), expected(0.5));
}

TEST(CApi, ASteadyResamplerGivesWhatIsDueFromTheStart) {
    const auto config = sized<sincline_resampler_config>({.channels = 2, .steady = 1});
    const auto made = make(sincline_resampler_create, sincline_resampler_destroy, &to_48k, &config);
    EXPECT_EQ(sincline_resampler_output_frames_for(made.get(), 441), 480);
}

TEST(CApi, ACallerMayHaveOlderOrNewerStructs) {
    // What follows each struct is not the caller's, and must be neither read nor written.
    struct {
        std::size_t size = 24;
        std::int64_t in_rate = 44'100, out_rate = 48'000, beyond = -1;
    } const older;
    struct {
        sincline_spec known = to_48k;
        std::int64_t setting = 0;
    } newer;
    newer.known.size = sizeof newer;
    const auto audio = noise(2, 500);
    const auto expected = convert_in_c(resampler_of(to_48k).get(), audio);
    for (const void* spec : std::array<const void*, 2>{&older, &newer}) {
        const auto resampler = make(sincline_resampler_create, sincline_resampler_destroy,
                                    static_cast<const sincline_spec*>(spec), &stereo);
        EXPECT_TRUE(same_bits(convert_in_c(resampler.get(), audio), expected));
    }
    newer.setting = 1;
    sincline_processor* refused = nullptr;
    expect_failure(sincline_processor_create_resampler(&newer.known, &refused),
                   SINCLINE_CONFIG_ERROR, "needs a later Sincline");

    const auto devices = make(sincline_devices_create, sincline_devices_destroy);
    std::array<sincline_device_info, 2> info{};
    info[0] = {.size = offsetof(sincline_device_info, name), .name = "theirs"};
    EXPECT_EQ(sincline_devices_get(devices.get(), 0, info.data()), SINCLINE_OK);
    EXPECT_EQ(info[0].backend, SINCLINE_BACKEND_CPU);
    EXPECT_STREQ(info[0].name, "theirs");
    info[0].size += sizeof info[0];
    info[1] = {.size = 7, .name = "theirs"};
    EXPECT_EQ(sincline_devices_get(devices.get(), 0, info.data()), SINCLINE_OK);
    EXPECT_EQ(info[0].name, list_devices().front().name);
    EXPECT_EQ(info[1].size, 0U);
    EXPECT_STREQ(info[1].name, "theirs");
    const std::size_t count = sincline_devices_count(devices.get());
    EXPECT_EQ(count, list_devices().size());
    expect_failure(sincline_devices_get(devices.get(), count, info.data()), SINCLINE_CONFIG_ERROR,
                   "index");
}

TEST_P(EveryBackend, AnEngineInCPlaysFromAnyPositionAsTheCppOne) {
    sincline_spec spec = to_48k;
    spec.least_ratio = 1;
    spec.most_ratio = 2;
    auto processor = make(sincline_processor_create_resampler, sincline_processor_destroy, &spec);
    const std::array chain{processor.get()};
    const auto backend = static_cast<sincline_backend>(GetParam().backend);
    const auto config = sized<sincline_engine_config>({.channels = 2,
                                                       .constant_block = 1,
                                                       .block_frames = 64,
                                                       .backend = backend,
                                                       .resident_kernel = GetParam().resident,
                                                       .pace = SINCLINE_PACE_OUTPUT,
                                                       .rescue_budget = HUGE_VAL});
    const auto owner =
        make(sincline_engine_create, sincline_engine_destroy, chain.data(), 1, &config);
    processor.reset();
    sincline_engine* engine = owner.get();
    Engine twin{{Processor::resampler(
                    {.in_rate = 44'100, .out_rate = 48'000, .variable = RatioRange{1, 2}})},
                on_target({.block_frames = 64, .constant_block = true, .pace = Pace::output})};
    twin.set_offline(true);
    ASSERT_EQ(twin.seek(1'000), Status::ok);
    ASSERT_EQ(twin.set_ratio(1.5, 200), Status::ok);
    EXPECT_EQ(sincline_engine_seek(engine, 1'000), SINCLINE_OK);
    EXPECT_EQ(sincline_engine_set_ratio(engine, 1.5, 200), SINCLINE_OK);

    const auto audio = noise(2, 3'000);
    Audio<float> result{2, 1'280}, expected{2, 1'280};
    for (Frames at = 0; at < result.frames(); at += 64) {
        const Frames from = sincline_engine_input_position(engine);
        const sincline_input in = input(audio, from, sincline_engine_input_frames_for(engine, 64));
        const sincline_output out = output(result, at, 64);
        ASSERT_EQ(on_audio_thread([&] {
                      if (at % 128 == 0) return sincline_engine_process(engine, &in, &out, nullptr);
                      const sincline_status status =
                          sincline_engine_process_deferred(engine, &in, &out, nullptr);
                      return status != SINCLINE_OK ? status : sincline_engine_submit(engine);
                  }),
                  SINCLINE_OK);
        ASSERT_EQ(twin.process(audio.view().from(from), expected.view().slice(at, 64)).consumed,
                  in.frames);
    }
    EXPECT_LT(error_db(result, expected), -115);
    EXPECT_EQ(sincline_engine_latency_frames(engine), twin.latency_frames());
    EXPECT_EQ(sincline_engine_max_input_frames(engine, 64), twin.max_input_frames(64));
    EXPECT_EQ(sincline_engine_ratio(engine), twin.ratio());
    EXPECT_EQ(sincline_engine_backend(engine), backend);
    EXPECT_EQ(sincline_engine_guarantee(engine), SINCLINE_GUARANTEE_EXACT);
    auto stats = sized<sincline_engine_stats>();
    EXPECT_EQ(on_audio_thread([&] { return sincline_engine_get_stats(engine, &stats); }),
              SINCLINE_OK);
    EXPECT_EQ(stats.on_time_chunks + stats.rescued_chunks, 20);
}

TEST(CApi, ZeroIsTheDefaultAndNoneIsZero) {
    const auto processor =
        make(sincline_processor_create_resampler, sincline_processor_destroy, &to_48k);
    const std::array chain{processor.get()};
    const auto config = sized<sincline_engine_config>(
        {.channels = 2, .backend = SINCLINE_BACKEND_CPU, .rescue_budget = SINCLINE_NONE});
    const auto engine =
        make(sincline_engine_create, sincline_engine_destroy, chain.data(), 1, &config);
    const Engine twin{{Processor::resampler({44'100, 48'000})}, {.backend = Backend::cpu}};
    EXPECT_EQ(sincline_engine_latency_frames(engine.get()), twin.latency_frames());
    EXPECT_EQ(sincline_engine_guarantee(engine.get()), SINCLINE_GUARANTEE_FADE);
    EXPECT_EQ(sincline_engine_output_frames_for(engine.get(), 441), 480);
}

TEST(CApi, ABridgeGivesTheBitsOfTheCppOne) {
    const auto config = sized<sincline_bridge_config>({.channels = 2,
                                                       .in_block_frames = 441,
                                                       .out_block_frames = 480,
                                                       .backend = SINCLINE_BACKEND_CPU});
    const auto bridge =
        make(sincline_bridge_create, sincline_bridge_destroy, &to_48k, nullptr, 0, &config);
    ClockBridge twin{{44'100, 48'000},
                     {.in_block_frames = 441, .out_block_frames = 480, .backend = Backend::cpu}};
    const auto audio = noise(2, 50 * 441);
    Audio<float> result{2, 50 * 480}, expected{2, 50 * 480};
    for (int block = 0; block < 50; ++block) {
        const double now = block * 0.01;
        const sincline_input in = input(audio, block * 441, 441);
        const sincline_output out = output(result, block * 480, 480);
        ASSERT_EQ(on_audio_thread([&] { return sincline_bridge_push_at(bridge.get(), &in, now); }),
                  SINCLINE_OK);
        ASSERT_EQ(on_audio_thread(
                      [&] { return sincline_bridge_pull_at(bridge.get(), &out, now + 0.004); }),
                  SINCLINE_OK);
        ASSERT_EQ(twin.push(audio.view().slice(block * 441, 441), now), Status::ok);
        ASSERT_EQ(twin.pull(expected.view().slice(block * 480, 480), now + 0.004), Status::ok);
    }
    EXPECT_LT(error_db(result, expected), -200);
    auto stats = sized<sincline_bridge_stats>();
    EXPECT_EQ(sincline_bridge_get_stats(bridge.get(), &stats), SINCLINE_OK);
    EXPECT_TRUE(stats.playing);
    EXPECT_EQ(stats.target_seconds, twin.stats().target_seconds);
    auto chunks = sized<sincline_engine_stats>();
    EXPECT_EQ(sincline_bridge_get_engine_stats(bridge.get(), &chunks), SINCLINE_OK);
    EXPECT_EQ(chunks.on_time_chunks, twin.stats().engine.on_time_chunks);
}

/// Of a result on the host whose rows are interleaved, or which has just one.
Audio<float> samples_of(const sincline_array* array) {
    sincline_array_view view{};
    EXPECT_EQ(sincline_array_get_view(array, &view), SINCLINE_OK);
    EXPECT_EQ(view.type, SINCLINE_TYPE_FLOAT32);
    Audio<float> audio{static_cast<int>(view.rows), view.frames};
    std::copy_n(static_cast<const float*>(view.data), audio.samples.size(), audio.samples.begin());
    return audio;
}

TEST(CApi, ABatchTakesClipsOfAnOlderSizeAndItsResultsOutliveIt) {
    const auto audio = noise(2, 4'410);
    const sincline_array_view view{.data = audio.samples.data(),
                                   .rows = 2,
                                   .frames = 4'410,
                                   .row_stride = 1,
                                   .frame_stride = 2};
    const sincline_range range{100, 50};
    std::array clips{sized<sincline_clip>({.input = view, .in_rate = 44'100, .out_rate = 48'000}),
                     sized<sincline_clip>({.input = view, .length = 4'800, .range = &range})};
    constexpr std::size_t older = offsetof(sincline_clip, excerpt);
    std::vector<std::byte> packed(2 * older);
    for (std::size_t i = 0; i < 2; ++i) {
        clips[i].size = older;
        std::memcpy(&packed[i * older], &clips[i], older);
    }
    const auto* list = reinterpret_cast<const sincline_clip*>(packed.data());
    auto batch = make(sincline_batch_create, sincline_batch_destroy, nullptr);
    const auto options = sized<sincline_batch_options>({.interleaved = 1});
    std::size_t bytes = 0;
    EXPECT_EQ(sincline_batch_output_bytes(batch.get(), list, 2, &options, &bytes), SINCLINE_OK);
    EXPECT_EQ(bytes, sizeof(float) * 2 * 4'850);
    sincline_range needed{};
    EXPECT_EQ(sincline_batch_input_needed(batch.get(), &clips[1], nullptr, &needed), SINCLINE_OK);
    EXPECT_THAT(needed.frames, testing::AllOf(testing::Gt(50), testing::Lt(4'410)));
    Frames frames = 0;
    EXPECT_EQ(sincline_clip_output_frames(list, &frames), SINCLINE_OK);
    EXPECT_EQ(frames, 4'800);

    std::array<sincline_array*, 2> results{};
    ASSERT_EQ(sincline_batch_run(batch.get(), list, 2, &options, results.data()), SINCLINE_OK);
    Owner<sincline_array> whole{results[0], sincline_array_destroy};
    const Owner<sincline_array> part{results[1], sincline_array_destroy};
    clips[0].size = sizeof clips[0];
    clips[1].scale = 2;
    expect_failure(sincline_batch_run(batch.get(), clips.data(), 2, nullptr, results.data()),
                   SINCLINE_CONFIG_ERROR, "clip 1: give just one");
    EXPECT_THAT(results, testing::Each(nullptr));
    batch.reset();

    Resampler twin{{44'100, 48'000}, {2}};
    const auto expected = convert(twin, audio);
    const auto copy = make(sincline_array_to_host, sincline_array_destroy, part.get());
    EXPECT_LT(error_db(samples_of(whole.get()), expected), -115);
    EXPECT_LT(error_db(samples_of(copy.get()), expected.cut(100, 50)), -115);
    DLManagedTensor* tensor = nullptr;
    ASSERT_EQ(sincline_array_to_dlpack(whole.get(), &tensor), SINCLINE_OK);
    whole.reset();
    sincline_array_view seen{};
    EXPECT_EQ(sincline_array_view_of(tensor, &seen), SINCLINE_OK);
    EXPECT_THAT(seen, testing::FieldsAre(testing::NotNull(), 2, 4'800, 1, 2,
                                         testing::FieldsAre(SINCLINE_BACKEND_CPU, 0),
                                         SINCLINE_TYPE_FLOAT32, 0));
    tensor->deleter(tensor);
}

TEST(CApi, AResponseServesAnEngineAndABatch) {
    const float late[] = {0, 2}, soft[] = {0.5F};
    const sincline_path paths[] = {{0, 1, late, 2}, {0, 0, soft, 1}};
    const auto response =
        make(sincline_response_create, sincline_response_destroy, 1, 2, paths, 2, 44'100);
    EXPECT_EQ(sincline_response_inputs(response.get()), 1);
    EXPECT_EQ(sincline_response_outputs(response.get()), 2);
    EXPECT_EQ(sincline_response_frames(response.get()), 2);
    const auto moved =
        make(sincline_response_create_at_rate, sincline_response_destroy, response.get(), 48'000);
    EXPECT_EQ(sincline_response_rate(moved.get()), 48'000);
    EXPECT_GT(sincline_response_latency_frames(moved.get()), 0);

    const auto audio = noise(1, 4000);
    Audio<float> expected{2, 4001}, played{2, 4000};
    for (Frames f = 0; f < audio.frames(); ++f) {
        expected.at(f, 0) = audio.at(f) / 2;
        expected.at(f + 1, 1) = audio.at(f) * 2;
    }
    const auto room = sized<sincline_convolver_room>({.frames = 3});
    const auto processor = make(sincline_processor_create_convolver, sincline_processor_destroy,
                                response.get(), &room);
    sincline_processor* const chain[] = {processor.get()};
    const auto config = sized<sincline_engine_config>(
        {.channels = 1, .backend = SINCLINE_BACKEND_CPU, .direct_on_cpu = 1});
    const auto engine = make(sincline_engine_create, sincline_engine_destroy, chain, 1, &config);
    EXPECT_EQ(sincline_engine_output_channels(engine.get()), 2);
    const sincline_input in = input(audio, 0, 4000);
    const sincline_output out = output(played, 0, 4000);
    ASSERT_EQ(sincline_engine_process(engine.get(), &in, &out, nullptr), SINCLINE_OK);
    EXPECT_LT(error_db(played, expected.cut(0, 4000)), -120);

    const Audio<float> silence{2, 3};
    const sincline_input channels = input(silence, 0, 3);
    const auto mute = make(sincline_response_create_of_channels, sincline_response_destroy,
                           &channels, 44'100, 1, 0);
    expect_failure(sincline_engine_swap(engine.get(), 0, nullptr), SINCLINE_INVALID_ARGUMENT,
                   "response");
    ASSERT_EQ(sincline_engine_swap(engine.get(), 0, mute.get()), SINCLINE_OK);
    EXPECT_TRUE(sincline_engine_swapping(engine.get()));
    ASSERT_EQ(sincline_engine_process(engine.get(), &in, &out, nullptr), SINCLINE_OK);
    EXPECT_THAT(played.cut(3900, 100).samples, testing::Each(0.0F));

    const sincline_array_view view{audio.samples.data(), 1, 4000, 0, 1};
    const sincline_range range{1, 4000};
    std::array clips{sized<sincline_convolver_clip>({.input = view, .response = response.get()}),
                     sized<sincline_convolver_clip>(
                         {.input = view, .taps = {late, 1, 2, 0, 1}, .range = &range})};
    std::size_t bytes = 0;
    EXPECT_EQ(sincline_batch_convolver_output_bytes(clips.data(), 2, nullptr, &bytes), SINCLINE_OK);
    EXPECT_EQ(bytes, 4U * (2 * 4001 + 4000));
    const auto batch =
        make(sincline_batch_convolver_create, sincline_batch_convolver_destroy, nullptr);
    sincline_array* results[2] = {};
    const auto options = sized<sincline_batch_options>({.interleaved = 1});
    ASSERT_EQ(sincline_batch_convolver_run(batch.get(), clips.data(), 2, &options, results),
              SINCLINE_OK);
    EXPECT_LT(error_db(samples_of(results[0]), expected), -120);
    EXPECT_LT(error_db(samples_of(results[1]), expected.channel(1).cut(1, 4000)), -120);
    for (sincline_array* result : results) sincline_array_destroy(result);
    clips[1].response = response.get();
    expect_failure(sincline_batch_convolver_run(batch.get(), clips.data(), 2, nullptr, results),
                   SINCLINE_CONFIG_ERROR, "clip 1: give a response, or taps");
}

TEST(CApi, ANormalizedResponseIsFlushedToItsLastTap) {
    const float taps[] = {0, 0, 10};
    const sincline_path path{0, 0, taps, 3};
    const auto loud =
        make(sincline_response_create, sincline_response_destroy, 1, 1, &path, 1, 48'000);
    double gain_db = 0;
    ASSERT_EQ(sincline_response_gain_db(loud.get(), &gain_db), SINCLINE_OK);
    EXPECT_NEAR(gain_db, 20, 1e-3);
    expect_failure(sincline_response_gain_db(loud.get(), nullptr), SINCLINE_INVALID_ARGUMENT,
                   "gain_db");
    const auto even =
        make(sincline_response_create_normalized, sincline_response_destroy, loud.get());
    const auto processor =
        make(sincline_processor_create_convolver, sincline_processor_destroy, even.get(), nullptr);
    sincline_processor* const chain[] = {processor.get()};
    const auto config = sized<sincline_engine_config>(
        {.channels = 1, .backend = SINCLINE_BACKEND_CPU, .direct_on_cpu = 1});
    const auto engine = make(sincline_engine_create, sincline_engine_destroy, chain, 1, &config);
    EXPECT_EQ(sincline_engine_tail_frames(engine.get()), 2);

    const auto audio = noise(1, 10);
    Audio<float> played{1, 20};
    const sincline_input in = input(audio, 0, 10);
    const sincline_output out = output(played, 0, 10), rest = output(played, 10, 10);
    ASSERT_EQ(sincline_engine_process(engine.get(), &in, &out, nullptr), SINCLINE_OK);
    sincline_progress step;
    ASSERT_EQ(sincline_engine_flush(engine.get(), &rest, &step), SINCLINE_OK);
    EXPECT_EQ(step.produced, 2);
    EXPECT_LT(error_db(played, audio.cut(-2, 20)), -80);
    EXPECT_EQ(sincline_engine_process(engine.get(), &in, &out, nullptr), SINCLINE_FLUSHED);
    EXPECT_EQ(sincline_engine_flush(nullptr, &rest, &step), SINCLINE_INVALID_ARGUMENT);
}

TEST(CApi, AnEngineThatIsFedTooFastSaysThatItLostOutput) {
    const auto processor =
        make(sincline_processor_create_resampler, sincline_processor_destroy, &to_48k);
    sincline_processor* const chain[] = {processor.get()};
    const auto config = sized<sincline_engine_config>({.channels = 32,
                                                       .block_frames = 64,
                                                       .backend = SINCLINE_BACKEND_CPU,
                                                       .rescue_budget = SINCLINE_NONE});
    const auto engine = make(sincline_engine_create, sincline_engine_destroy, chain, 1, &config);
    const auto audio = noise(32, 4'410);
    Audio<float> played{32, 4'800};
    const sincline_input in = input(audio, 0, 4'410);
    const sincline_output out = output(played, 0, 4'800);
    sincline_progress step;
    const sincline_status status = sincline_engine_process(engine.get(), &in, &out, &step);
    auto stats = sized<sincline_engine_stats>();
    ASSERT_EQ(sincline_engine_get_stats(engine.get(), &stats), SINCLINE_OK);
    EXPECT_EQ(status, stats.lost_chunks > 0 ? SINCLINE_LOST : SINCLINE_OK);
    EXPECT_EQ(step.produced, 4'800);
    EXPECT_THAT(sincline_describe(SINCLINE_LOST), HasSubstr("offline"));
}

TEST(CApi, AnAmpModelServesAnEngineAndABatch) {
    const std::string text = R"({"version": "0.7.1", "architecture": "Linear", "weights": [0, 2],
        "config": {"receptive_field": 2, "bias": false},
        "metadata": {"name": "Echo", "loudness": 2, "input_level_dbu": 6}})";
    const auto derive = [](auto create, auto... arguments) {
        return make(create, sincline_amp_model_destroy, arguments...);
    };
    const auto model = derive(sincline_amp_model_create_from_text, text.data(), text.size());
    const auto small = derive(sincline_amp_model_create_at_size, model.get(), 0.25);
    const auto real = derive(sincline_amp_model_create_calibrated, small.get(), 26.0);
    const auto level = derive(sincline_amp_model_create_normalized, real.get());
    auto info = sized<sincline_amp_info>();
    ASSERT_EQ(sincline_amp_model_get_info(level.get(), &info), SINCLINE_OK);
    EXPECT_STREQ(info.architecture, "Linear");
    EXPECT_EQ(std::tuple(info.rate, info.receptive_frames, info.size_control, info.input_gain_db,
                         info.output_gain_db, info.loudness_db, info.size_step_count),
              std::tuple(48'000, 2, 0.25, 20, -20, 2, 0U));
    EXPECT_TRUE(std::isnan(info.output_level_dbu));
    auto measured = sized<sincline_amp_info>();
    ASSERT_EQ(sincline_amp_model_get_info(
                  derive(sincline_amp_model_create_measured, model.get()).get(), &measured),
              SINCLINE_OK);
    EXPECT_EQ(measured.output_gain_db,
              AmpModel::parse(text).normalized(AmpLoudness::measured).output_gain_db());
    EXPECT_EQ(std::string(info.text, info.text_bytes), text);
    EXPECT_STREQ(sincline_amp_model_metadata(model.get(), "name"), "Echo");
    EXPECT_EQ(sincline_amp_model_metadata(model.get(), "date"), nullptr);
    EXPECT_THAT(sincline_amp_model_warning(model.get(), 0), HasSubstr("later"));
    EXPECT_EQ(sincline_amp_model_warning(model.get(), 1), nullptr);
    sincline_amp_model* none = nullptr;
    expect_failure(sincline_amp_model_create_from_text(nullptr, 0, &none), SINCLINE_FORMAT_ERROR,
                   "empty");
    expect_failure(sincline_amp_model_create_from_file("absent.nam", &none), SINCLINE_CONFIG_ERROR,
                   "absent.nam");

    const auto audio = noise(1, 4000);
    Audio<float> expected = audio.cut(-1, 4000), played{1, 4000};
    for (float& sample : expected.samples) sample *= 2;
    const std::string cell = R"({"version": "0.5.0", "architecture": "LSTM",
        "config": {"input_size": 1, "hidden_size": 1, "num_layers": 1},
        "weights": [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0.5]})";
    const auto lstm = derive(sincline_amp_model_create_from_text, cell.data(), cell.size());
    const auto processor =
        make(sincline_processor_create_amp, sincline_processor_destroy, lstm.get(), nullptr);
    sincline_processor* const chain[] = {processor.get()};
    const auto config = sized<sincline_engine_config>({.channels = 1, .direct_on_cpu = 1});
    const auto engine = make(sincline_engine_create, sincline_engine_destroy, chain, 1, &config);
    auto stats = sized<sincline_engine_stats>();
    ASSERT_EQ(sincline_engine_get_stats(engine.get(), &stats), SINCLINE_OK);
    ASSERT_NE(stats.cpu_only, nullptr);
    EXPECT_STREQ(stats.cpu_only,
                 sincline_amp_model_unsupported_on(lstm.get(), SINCLINE_BACKEND_CUDA));
    const sincline_input in = input(audio, 0, 4000);
    const sincline_output out = output(played, 0, 4000);
    ASSERT_EQ(sincline_engine_process(engine.get(), &in, &out, nullptr), SINCLINE_OK);
    EXPECT_THAT(played.samples, testing::Each(0.5F));
    ASSERT_EQ(sincline_engine_swap_amp(engine.get(), 0, level.get()), SINCLINE_OK);
    ASSERT_EQ(sincline_engine_process(engine.get(), &in, &out, nullptr), SINCLINE_OK);
    EXPECT_LT(error_db(played.cut(3000, 1000), expected.cut(3000, 1000)), -120);

    const auto loud = derive(sincline_amp_model_create_with_gains, level.get(), -6.0, 6.0);
    const sincline_range range{1, 100};
    std::array clips{sized<sincline_amp_clip>({.input = {audio.samples.data(), 1, 4000, 0, 1},
                                               .model = loud.get(),
                                               .rate = 48'000,
                                               .range = &range})};
    std::size_t bytes = 0;
    EXPECT_EQ(sincline_batch_amp_output_bytes(clips.data(), 1, nullptr, &bytes), SINCLINE_OK);
    EXPECT_EQ(bytes, 400U);
    const auto amps = make(sincline_batch_amp_create, sincline_batch_amp_destroy, nullptr);
    sincline_array* result = nullptr;
    ASSERT_EQ(sincline_batch_amp_run(amps.get(), clips.data(), 1, nullptr, &result), SINCLINE_OK);
    EXPECT_LT(error_db(samples_of(result), expected.cut(1, 100)), -120);
    sincline_array_destroy(result);
    clips[0].model = nullptr;
    expect_failure(sincline_batch_amp_run(amps.get(), clips.data(), 1, nullptr, &result),
                   SINCLINE_CONFIG_ERROR, "clip 0: it has no model");
}

TEST(CApi, AStreamMovesFromBankToBank) {
    const auto config = sized<sincline_bank_config>({.out_rate = 16'000});
    const auto first = make(sincline_bank_create, sincline_bank_destroy, &config);
    const auto second = make(sincline_bank_create, sincline_bank_destroy, &config);
    auto stream = sized<sincline_bank_stream>({.in_rate = 8'000, .type = SINCLINE_TYPE_FLOAT32});
    auto audio = noise(1, 300);
    std::fill_n(&audio.at(100), 100, 0.0F);
    sincline_stream_id id = 0;
    void* packet = nullptr;
    ASSERT_EQ(sincline_bank_add(first.get(), &stream, &id), SINCLINE_OK);
    EXPECT_EQ(sincline_bank_push(first.get(), id, &audio.at(0), 100), SINCLINE_OK);
    EXPECT_EQ(sincline_bank_mark_lost(first.get(), id, 100), SINCLINE_OK);
    ASSERT_EQ(sincline_bank_stage(first.get(), &id, 1, 100, &packet), SINCLINE_OK);
    std::memcpy(packet, &audio.at(200), 100 * sincline_sample_bytes(stream.type));

    std::size_t bytes = 0;
    ASSERT_EQ(sincline_bank_save(first.get(), id, nullptr, 0, &bytes), SINCLINE_OK);
    std::vector<char> saved(bytes);
    expect_failure(sincline_bank_save(first.get(), id, saved.data(), bytes - 1, &bytes),
                   SINCLINE_OUTPUT_TOO_SMALL, "capacity");
    ASSERT_EQ(sincline_bank_save(first.get(), id, saved.data(), bytes, &bytes), SINCLINE_OK);
    EXPECT_EQ(sincline_bank_remove(first.get(), id), SINCLINE_OK);
    EXPECT_FALSE(sincline_bank_contains(first.get(), id));
    EXPECT_EQ(sincline_bank_finish(first.get(), id), SINCLINE_CONFIG_ERROR);
    EXPECT_EQ(sincline_bank_restore(second.get(), saved.data(), bytes - 1, &id),
              SINCLINE_FORMAT_ERROR);
    ASSERT_EQ(sincline_bank_restore(second.get(), saved.data(), bytes, &id), SINCLINE_OK);
    EXPECT_EQ(sincline_bank_size(second.get()), 1);
    stream = sized<sincline_bank_stream>();
    EXPECT_EQ(sincline_bank_get_stream(second.get(), id, &stream), SINCLINE_OK);
    EXPECT_THAT(stream, testing::FieldsAre(sizeof stream, 8'000, SINCLINE_TYPE_FLOAT32, 0, 1,
                                           SINCLINE_TYPE_FLOAT32, 16'000, 0));

    EXPECT_EQ(sincline_bank_finish(second.get(), id), SINCLINE_OK);
    const auto step = make(sincline_bank_step, sincline_step_destroy, second.get(), nullptr);
    auto info = sized<sincline_step_info>();
    ASSERT_EQ(sincline_step_get_info(step.get(), &info), SINCLINE_OK);
    ASSERT_EQ(info.rows, 1);
    EXPECT_EQ(info.ids[0], id);
    Resampler twin{{8'000, 16'000}};
    EXPECT_LT(error_db(samples_of(info.audio).cut(0, info.lengths[0]), convert(twin, audio)), -115);
}

TEST(CApi, ABankGivesTheFeaturesOfEachUtterance) {
    const char* words[] = {"gain=20", "mel=kaldi"};
    const auto chain =
        make(sincline_chain_create_from_words, sincline_chain_destroy, words, 2, nullptr, 0);
    const auto config = sized<sincline_bank_config>({.out_rate = 16'000, .chain = chain.get()});
    const auto bank = make(sincline_bank_create, sincline_bank_destroy, &config);
    const auto stream = sized<sincline_bank_stream>(
        {.in_rate = 16'000, .type = SINCLINE_TYPE_FLOAT32, .gain_db = 3});
    sincline_stream_id ids[2] = {};
    ASSERT_EQ(sincline_bank_add(bank.get(), &stream, ids), SINCLINE_OK);
    ids[1] = ids[0];
    const auto audio = noise(1, 900);
    const auto* bytes = reinterpret_cast<const char*>(audio.samples.data());
    const void* packets[] = {bytes, bytes + 1'001};
    const std::size_t sizes[] = {1'001, 2'599};
    EXPECT_EQ(sincline_bank_push_bytes(bank.get(), ids, 1, packets, sizes), SINCLINE_OK);
    EXPECT_EQ(sincline_bank_clear(bank.get(), ids[0]), SINCLINE_OK);
    EXPECT_EQ(sincline_bank_set_gain(bank.get(), ids[0], -20), SINCLINE_OK);
    EXPECT_EQ(sincline_bank_push_bytes(bank.get(), ids, 2, packets, sizes), SINCLINE_OK);
    EXPECT_EQ(sincline_bank_flush(bank.get(), ids[0]), SINCLINE_OK);
    const auto step = make(sincline_bank_step, sincline_step_destroy, bank.get(), nullptr);
    auto info = sized<sincline_step_info>();
    ASSERT_EQ(sincline_step_get_info(step.get(), &info), SINCLINE_OK);
    EXPECT_THAT(std::span(info.ended, info.ended_count), testing::ElementsAre(ids[0]));

    auto recipe = sized<sincline_mel_recipe>();
    sincline_frames frames = 0;
    ASSERT_EQ(sincline_mel_recipe_get(SINCLINE_MEL_KALDI, &recipe), SINCLINE_OK);
    ASSERT_EQ(sincline_mel_frames(&recipe, 900, &frames), SINCLINE_OK);
    EXPECT_EQ(frames, 4);
    Audio<float> whole{1, frames * recipe.bands};
    ASSERT_EQ(sincline_mel_features(&recipe, audio.samples.data(), 900, whole.samples.data(),
                                    whole.samples.size()),
              SINCLINE_OK);
    EXPECT_LT(error_db(samples_of(info.audio), whole), -100);
}

TEST(CApi, ABankWorksOutward) {
    const auto config = sized<sincline_bank_config>({.out_rate = 16'000, .packet_seconds = 0.02});
    const auto bank = make(sincline_bank_create, sincline_bank_destroy, &config);
    const auto stream = sized<sincline_bank_stream>({.in_rate = 24'000,
                                                     .type = SINCLINE_TYPE_FLOAT32,
                                                     .out_type = SINCLINE_TYPE_INT16,
                                                     .out_rate = 8'000});
    sincline_stream_id id = 0;
    ASSERT_EQ(sincline_bank_add(bank.get(), &stream, &id), SINCLINE_OK);
    const auto speech = noise(1, 2'400);
    const sincline_array_view rows{
        .data = speech.samples.data(), .rows = 1, .frames = 2'400, .frame_stride = 1};
    sincline_frames frames = 2'000;
    EXPECT_EQ(sincline_bank_push_rows(bank.get(), &id, &rows, &frames, nullptr), SINCLINE_OK);
    EXPECT_EQ(sincline_bank_latency_frames(bank.get(), id, &frames), SINCLINE_OK);
    EXPECT_EQ(frames, 96);
    EXPECT_EQ(sincline_bank_waiting_frames(bank.get(), id, &frames), SINCLINE_OK);
    EXPECT_EQ(frames, 2'000);
    const auto step = make(sincline_bank_step, sincline_step_destroy, bank.get(), nullptr);
    auto info = sized<sincline_step_info>();
    ASSERT_EQ(sincline_step_get_info(step.get(), &info), SINCLINE_OK);
    EXPECT_EQ(info.lengths[0], 320);
    EXPECT_EQ(info.streams_behind, 1);
}

}  // namespace
}  // namespace sincline::test
