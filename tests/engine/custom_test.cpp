// What is particular to users' own processors. processor_suite_test.cpp has what all share.
#include <gmock/gmock.h>
#include <sincline/sincline.h>
#include <sincline/batch_chain.hpp>
#include <sincline/custom.hpp>

#include "engine/core/access.hpp"
#include "tests/support/amp_models.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/custom_processors.hpp"
#include "tests/support/play.hpp"
#include "tests/support/responses.hpp"
#include "tests/support/runtime.hpp"
#include "tests/support/troubled_device.hpp"

// C leaves out members to ask for their defaults.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace sincline::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::int64_t rate = 48'000;
constexpr EngineConfig direct{
    .channels = 1, .block_frames = 64, .backend = Backend::cpu, .direct_on_cpu = true};

CustomSpec filling(float value) {
    return {.rate = rate, .cpu = [value](const CustomBlock& block) {
                for (int i = 0; i < block.instances; ++i)
                    std::fill_n(block.output(i), block.frames, value);
            }};
}

TEST_P(EveryBackend, ACustomProcessorGetsItsHistoryAndLookahead) {
    const auto taps = noise(1, 300, 2), input = noise(3, 5'000);
    Engine engine{{make_fir(taps.samples, 20)},
                  on_target({.channels = 3, .block_frames = 1'500, .constant_block = true})};
    EXPECT_EQ(engine.latency_frames(), 1'520);
    EXPECT_EQ(engine.tail_frames(), 1'520 + 279);
    Audio<double> expected{3, input.frames()};
    for (Frames f = 0; f < input.frames(); ++f) {
        for (Frames k = std::max<Frames>(f + 21 - input.frames(), 0);
             k < std::min<Frames>(300, f + 21); ++k) {
            for (int c = 0; c < 3; ++c)
                expected.at(f, c) += double{taps.at(k)} * input.at(f + 20 - k, c);
        }
    }
    EXPECT_LT(error_db(play(engine, input, random_blocks(1'500, 1), Caller::offline), expected),
              -120);
}

TEST_P(EveryBackend, TheExampleDucksEachPairByItsSidechain) {
    auto input = noise(4, 4'000);
    for (Frames f = 0; f < 2'000; ++f) input.at(f, 1) = 0;
    Audio<double> expected{2, input.frames()};
    for (int pair = 0; pair < 2; ++pair) {
        double level = 0;
        for (Frames f = -96; f < input.frames(); ++f) {
            const double peak =
                f + 96 < input.frames() ? std::abs(input.at(f + 96, 2 * pair + 1)) : 0;
            level += (1 - std::exp(peak > level ? -1 / 48.0 : -1 / 4'800.0)) * (peak - level);
            if (f >= 0) expected.at(f, pair) = input.at(f, 2 * pair) / (1 + 10 * level);
        }
    }
    Engine engine{{make_ducker(rate)}, on_target({.channels = 4})};
    EXPECT_LT(error_db(play(engine, input, blocks_of(512), Caller::offline), expected), -110);
    const bool has_kernel = GetParam().backend != Backend::opencl;
    EXPECT_EQ(engine.backend(), has_kernel ? GetParam().backend : Backend::cpu);
    EXPECT_EQ(engine.stats().cpu_only == nullptr, has_kernel);
}

TEST_P(EveryBackend, ManyEnginesAndManyClipsKeepTheirOwnStates) {
    const Processor oscillator = make_oscillator();
    std::vector<Engine> engines;
    std::vector<Audio<float>> outputs(70, {2, 640});
    const auto input = noise(1, 640);
    for (int i = 0; i < 70; ++i) {
        engines.push_back(
            {{oscillator},
             on_target({.channels = 1, .block_frames = 64, .rescue_budget = HUGE_VAL})});
        engines.back().set_offline(true);
        ASSERT_EQ(engines.back().set_parameter({.value = static_cast<float>(i << 16)}), Status::ok);
    }
    for (Frames at = 0; at < 640; at += 64) {
        for (int i = 0; i < 70; ++i)
            ASSERT_EQ(
                engines[i]
                    .process(input.view().slice(at, 64), outputs[i].view().from(at), Submit::later)
                    .produced,
                64);
        for (Engine& engine : engines) engine.submit();
    }
    for (int i = 0; i < 70; ++i)
        EXPECT_EQ(outputs[i].at(128 + 500, 1), 0.25 + 500 * i * 0x1p-16) << i;

    const std::vector<ChainClip> clips(5, {view_of(input), {&oscillator, 1}});
    for (const Array& result : BatchChain{{.backend = GetParam().backend}}.run(clips))
        EXPECT_FLOAT_EQ(fetch<float>(result).at(500, 1), 0.25 + 500 * 3e6 * 0x1p-32);
}

TEST(Custom, WithNoKernelItRunsOnTheCpuAndSaysSo) {
    for (const Backend backend : {Backend::automatic, Backend::cuda, Backend::opencl}) {
        Engine engine{{Processor::custom(filling(0.5F))}, {.channels = 1, .backend = backend}};
        EXPECT_EQ(engine.backend(), Backend::cpu);
        EXPECT_THAT(engine.stats().cpu_only,
                    HasSubstr(backend == Backend::opencl ? "no OpenCL kernel" : "no CUDA kernel"));
        EXPECT_THAT(play(engine, noise(1, 100), blocks_of(64), Caller::offline).samples,
                    Each(0.5F));
    }
}

TEST_P(EveryBackend, ALaunchThatFailsSendsOnlyItsEngineToTheCpu) {
    if (GetParam().backend != Backend::cuda) GTEST_SKIP() << "only CUDA runs users' kernels";
    Engine other{{make_oscillator()}, on_target({.channels = 1})};
    CustomSpec spec = filling(0);
    spec.cuda = [](const CustomBlock& block, StreamHandle) { return block.position < 300 ? 0 : 1; };
    Engine engine{{Processor::custom(spec), Processor::gain(rate)},
                  on_target({.channels = 1, .block_frames = 64, .rescue_budget = HUGE_VAL})};
    EXPECT_THAT(play(engine, noise(1, 1'000), blocks_of(64), Caller::offline).samples, Each(0));
    EXPECT_EQ(engine.backend(), Backend::cpu);
    EXPECT_THAT(engine.stats().device_failure, HasSubstr("invalid argument"));
    EXPECT_FLOAT_EQ(play(other, noise(1, 1'000), blocks_of(512), Caller::offline).at(500, 1),
                    0.25 + 500 * 3e6 * 0x1p-32);
    EXPECT_EQ(other.backend(), Backend::cuda);
}

TEST(Custom, BadSamplesAndExceptionsBecomeSilenceLive) {
    CustomSpec throwing{.rate = rate,
                        .cpu = [](const CustomBlock&) { throw std::logic_error{"mine"}; }};
    for (const CustomSpec& spec : {filling(std::nanf("")), filling(HUGE_VALF), throwing}) {
        Engine engine{{Processor::custom(spec), Processor::resampler({rate, 44'100})}, direct};
        EXPECT_THAT(play(engine, noise(1, 500), blocks_of(64), Caller::offline).samples, Each(0));
    }
    const Processor processor = Processor::custom(throwing);
    const auto input = noise(1, 10);
    const ChainClip clips[] = {{view_of(input), {&processor, 1}}};
    EXPECT_THAT([&] { return BatchChain{}.run(clips); }, ThrowsMessage<std::logic_error>("mine"));
}

TEST(Custom, AStateThatStartsInTheMiddleIsGivenItsTailToSettle) {
    EngineConfig config = direct;
    config.pace = Pace::output;
    Engine engine{{make_oscillator(1'000)}, config};
    engine.set_offline(true);
    ASSERT_EQ(engine.seek(50'000), Status::ok);
    const Audio<float> input{1, engine.input_frames_for(1)};
    Audio<float> output{2, 1};
    ASSERT_EQ(engine.process(input.view(), output.view()).status, Status::ok);
    EXPECT_FLOAT_EQ(output.at(0, 1), 0.25 + 1'000 * 3e6 * 0x1p-32);
}

TEST(Custom, AStallIsNotHeardWheneverItComes) {
    // The resampler reads from before the oscillator's first frame, which has no checkpoint. After
    // a seek, the convolver reads back over several.
    constexpr Frames block = 48, blocks = 70, stall = 45;
    const auto input = noise(1, 10'000);
    const auto perform = [&](Frames position, Frames first_stalled) {
        std::vector chain{make_oscillator(), Processor::resampler({rate, 32'000})};
        if (position > 0)
            chain.push_back(Processor::convolver(random_response(2, 2, 900).at_rate(32'000), {1}));
        const auto device = std::make_shared<TroubledDevice>(Backend::cpu, Backend::cuda);
        Engine engine = detail::Access::engine_on(device, chain,
                                                  {.channels = 1,
                                                   .block_frames = block,
                                                   .rescue_budget = HUGE_VAL,
                                                   .pace = Pace::output});
        Audio<float> output{2, block * blocks};
        // The second stream finds the first one's parameters and checkpoints in the worker.
        for (const float step : {9e6F, 1e6F}) {
            EXPECT_EQ(engine.seek(position), Status::ok);
            EXPECT_EQ(engine.set_parameter({0, 0, step, position, block * blocks}), Status::ok);
            for (Frames i = 0; i < blocks; ++i) {
                const bool stalled = i >= first_stalled && i < first_stalled + stall;
                device->trouble = stalled ? Trouble::stall : Trouble::none;
                engine.set_offline(!stalled);
                const Progress done = engine.process(input.view().from(engine.input_position()),
                                                     output.view().slice(block * i, block));
                EXPECT_EQ(done.status, Status::ok);
            }
        }
        EXPECT_EQ(engine.stats().rescued_chunks > 0, first_stalled < blocks);
        return output;
    };
    for (const Frames position : {0, 2'500}) {
        const auto calm = perform(position, blocks);
        for (const Frames first_stalled : {0, 3, 5, 20})
            EXPECT_TRUE(same_bits(perform(position, first_stalled), calm))
                << position << ", " << first_stalled;
    }
}

TEST(Custom, WhatItMakesOfSilenceGoesOnPastTheEndOfAClip) {
    const std::vector chain{Processor::custom(filling(1)), make_fir({1, 1, 1}, 1)};
    const Audio<float> silence{1, 8};
    const ChainClip clips[] = {{view_of(silence), chain}};
    EXPECT_THAT(fetch<float>(BatchChain{}.run(clips)[0]).samples,
                testing::ElementsAre(2, 3, 3, 3, 3, 3, 3, 3, 3));
}

TEST(Custom, AfterAnAmpItHasSettledOnTheOffsetFromTheFirstSample) {
    const Processor amp = Processor::amp(AmpModel::parse(nam::wavenet()), {0});
    Engine plain{{amp}, direct},
        engine{{amp, make_fir({1, 1, 1}, 1)},
               {.channels = 1, .block_frames = 64, .backend = Backend::cpu}};
    const Audio<float> silence{1, 500};
    const float idle = play(plain, silence, blocks_of(64), Caller::offline).at(0);
    Audio<float> output{1, 500};
    engine.set_offline(true);
    ASSERT_EQ(engine.process(silence.view(), output.view()).status, Status::ok);
    ASSERT_GT(std::abs(idle), 1e-3);
    EXPECT_THAT(output.samples, Each(testing::FloatNear(3 * idle, 1e-6)));
}

TEST(Custom, AfterAnAmpALongTailDoesNotHoldUpTheFirstBlock) {
    const std::vector chain{Processor::amp(AmpModel::parse(nam::wavenet()), {0}),
                            make_oscillator(240'000)};
    const auto input = noise(1, 100);
    Engine engine{chain, direct};
    const auto output = play(engine, input, blocks_of(64), Caller::audio_thread);
    // The phase counts the frames that it has been given.
    EXPECT_FLOAT_EQ(output.at(0, 1), std::fmod(0.25 + max_custom_idle_frames * 3e6 * 0x1p-32, 1));
    const ChainClip clips[] = {{view_of(input), chain, Range{0, 100}}};
    EXPECT_LT(error_db(fetch<float>(BatchChain{}.run(clips).front()), output), -120);
}

TEST(Custom, AMistakeInItsSpecIsNamed) {
    const auto refused = [](const char* why, auto change) {
        CustomSpec spec = filling(0);
        change(spec);
        EXPECT_THAT([&] { Engine({Processor::custom(spec)}, {.channels = 3}); },
                    ThrowsMessage<ConfigError>(HasSubstr(why)));
    };
    static constexpr std::byte one[1] = {};
    refused("rate in Hz is 0", [](CustomSpec& spec) { spec.rate = 0; });
    refused("function for the CPU", [](CustomSpec& spec) { spec.cpu = {}; });
    refused("takes 2 channels at a time, but is given 3",
            [](CustomSpec& spec) { spec.inputs = 2; });
    refused("history_frames is -1", [](CustomSpec& spec) { spec.history_frames = -1; });
    refused("state_bytes is 2097152", [](CustomSpec& spec) { spec.state_bytes = 1 << 21; });
    refused("has 1 bytes, but state_bytes is 0",
            [](CustomSpec& spec) { spec.initial_state = one; });
    refused("(mix) must have its initial value",
            [](CustomSpec& spec) { spec.parameters = {{"mix", 2, 0, 1}}; });
    refused("finite range", [](CustomSpec& spec) { spec.parameters = {{"mix", 0, 0, HUGE_VALF}}; });
}

TEST(Custom, ItCanBeWrittenInC) {
    int releases = 0;
    const sincline_parameter parameters[] = {{.size = sizeof(sincline_parameter), .name = "unused"},
                                             {.size = sizeof(sincline_parameter),
                                              .name = "step",
                                              .glide_seconds = SINCLINE_NONE,
                                              .initial = 1}};
    const float first = 10;
    sincline_custom_spec spec{
        .size = sizeof spec,
        .state_bytes = sizeof first,
        .initial_state = &first,
        .parameters = parameters,
        .parameter_count = 2,
        .cpu =
            [](const sincline_block* block, void*) {
                for (Frames f = 0; f < block->frames; ++f) {
                    block->outputs[f] = block->inputs[f] + *static_cast<float*>(block->states);
                    *static_cast<float*>(block->states) +=
                        block->parameters[block->parameter_stride + f * block->parameter_step];
                }
            },
        .user = &releases,
        .release = [](void* user) { ++*static_cast<int*>(user); }};
    sincline_processor* chain[2] = {};
    EXPECT_EQ(sincline_processor_create_custom(&spec, chain), SINCLINE_CONFIG_ERROR);
    spec.rate = rate;
    ASSERT_EQ(sincline_processor_create_custom(&spec, &chain[0]), SINCLINE_OK);
    ASSERT_EQ(sincline_processor_create_gain(rate, 20, &chain[1]), SINCLINE_OK);
    sincline_parameter found{.size = sizeof found};
    EXPECT_EQ(sincline_processor_parameter_count(chain[0]), 2);
    EXPECT_EQ(sincline_processor_get_parameter(chain[1], 1, &found), SINCLINE_BAD_PARAMETER);
    ASSERT_EQ(sincline_processor_get_parameter(chain[1], 0, &found), SINCLINE_OK);
    EXPECT_STREQ(found.name, "db");
    EXPECT_EQ(found.initial, 20);

    const sincline_engine_config config{
        .size = sizeof config, .channels = 1, .backend = SINCLINE_BACKEND_CPU, .direct_on_cpu = 1};
    sincline_engine* engine = nullptr;
    ASSERT_EQ(sincline_engine_create(chain, 2, &config, &engine), SINCLINE_OK);
    for (sincline_processor* processor : chain) sincline_processor_destroy(processor);
    EXPECT_EQ(sincline_engine_set_parameter(engine, 0, 1, 5, 2, SINCLINE_UNTIMED), SINCLINE_OK);
    EXPECT_EQ(sincline_engine_set_parameter(engine, 0, 2, 5, SINCLINE_UNTIMED, 0),
              SINCLINE_BAD_PARAMETER);
    std::array<float, 5> samples{100, 0, 0, 0, 0};
    const sincline_input in{.data = samples.data(), .frames = 5, .channels = 1};
    const sincline_output out{.data = samples.data(), .frames = 5, .channels = 1};
    EXPECT_EQ(sincline_engine_process(engine, &in, &out, nullptr), SINCLINE_OK);
    EXPECT_THAT(samples, testing::ElementsAre(1'100, 110, 120, 170, 220));
    EXPECT_EQ(releases, 0);
    sincline_engine_destroy(engine);
    EXPECT_EQ(releases, 1);
}

}  // namespace
}  // namespace sincline::test
