// The engine's output, latency and settings, with a healthy worker.
#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include "engine/core/access.hpp"
#include "engine/core/os/memory.hpp"
#include "engine/device/device.hpp"
#include "tests/support/amp_models.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"
#include "tests/support/reference.hpp"

namespace sincline::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const ResampleSpec specs[] = {{44'100, 48'000},
                              {48'000, 16'000, Quality::best},
                              {16'000, 12'347},
                              {8'000, 192'000, Quality::fast},
                              {192'000, 1'000, Quality::fast},
                              {48'000, 44'100, Quality::high, Phase::minimum}};

TEST_P(EveryBackend, OfflineGivesThePolyphaseFiltersBitsAtAnyBlockSize) {
    for (const ResampleSpec& spec : specs) {
        const auto input = noise<double>(5, 4'000);
        auto stream = polyphase(spec, 5);
        const auto expected = convert(stream, input);
        for (const Frames block : {1, 64, 1'000}) {
            for (const bool constant : {false, true}) {
                Engine engine{
                    {Processor::resampler(spec)},
                    on_target({.channels = 5, .block_frames = block, .constant_block = constant})};
                // Empty, short and oversized blocks, whatever was promised.
                const auto blocks = random_blocks(3 * block, 8);
                EXPECT_TRUE(same_bits(play(engine, input, blocks, Caller::offline), expected))
                    << describe(spec) << ", blocks of " << block;
                EXPECT_EQ(engine.stats().rescued_chunks + engine.stats().lost_chunks, 0);
                EXPECT_EQ(engine.backend(), GetParam().backend);
            }
        }
    }
}

TEST_P(EveryBackend, AnImpulseLandsWhereTheLatencySays) {
    for (const ResampleSpec& spec : specs) {
        for (const bool constant : {false, true}) {
            Engine engine{{Processor::resampler(spec)},
                          on_target({.channels = 1,
                                     .block_frames = 64,
                                     .constant_block = constant,
                                     .rescue_budget = HUGE_VAL})};
            const Frames blocks = output_length(spec, constant ? 64 : 128);
            EXPECT_LE(engine.latency_frames(),
                      Resampler(spec, {.max_delay = 0}).latency_frames() + blocks);

            const Frames period = spec.in_rate / std::gcd(spec.in_rate, spec.out_rate);
            Audio<float> impulse{1, period + 500};
            impulse.at(period) = 1;
            EXPECT_EQ(loudest_frame(play(engine, impulse, blocks_of(64), Caller::audio_thread)),
                      output_length(spec, period))
                << describe(spec);
        }
    }
}

TEST_P(EveryBackend, AChainEqualsItsStagesInTurn) {
    // Mixed precisions, and a stage that changes nothing.
    const ResampleSpec stages[] = {{44'100, 8'000, Quality::best},
                                   {8'000, 8'000},
                                   {8'000, 12'347},
                                   {12'347, 48'000, Quality::best}};
    // The engine keeps the ringing before time 0, so the reference needs room for it.
    const auto input = noise<double>(2, 1'000).cut(-2'400, 5'800);
    std::vector<Processor> chain;
    auto expected = input;
    for (const ResampleSpec& spec : stages) {
        chain.push_back(Processor::resampler(spec));
        expected = reference(spec, expected);
    }
    expected = expected.cut(0, output_length({44'100, 48'000}, input.frames()));
    Engine engine{chain, on_target({.block_frames = 32, .rescue_budget = HUGE_VAL})};
    const auto waited = play(engine, input, random_blocks(40, 1), Caller::offline);
    EXPECT_LT(error_db(waited, expected), -125);
    EXPECT_EQ(engine.stats().rescued_chunks, 0);
    engine.reset();
    EXPECT_TRUE(same_bits(play(engine, input, blocks_of(7), Caller::offline), waited));
    engine.reset();
    // Unpaced, so worker and rescue take turns.
    EXPECT_LT(error_db(play(engine, input, random_blocks(40, 2), Caller::audio_thread), expected),
              -125);
}

TEST_P(EveryBackend, WorksInPlaceAtOneRate) {
    const std::vector via{Processor::resampler({48'000, 16'000}),
                          Processor::resampler({16'000, 48'000})};
    for (const auto& chain : {via, std::vector{Processor::resampler({48'000, 48'000})}}) {
        Engine engine{chain, on_target({.channels = 1, .block_frames = 64})};
        engine.set_offline(true);
        const auto tone = tones({1'000.0 / 48'000}, 4'000);
        auto audio = tone;
        ASSERT_EQ(engine.process(audio.view(), audio.view()).produced, 4'000);
        EXPECT_LT(
            error_db(audio.cut(1'000 + engine.latency_frames(), 2'000), tone.cut(1'000, 2'000)),
            -115);
    }
}

TEST_P(EveryBackend, AResetLeavesExactZerosAndBadSamplesAreCounted) {
    Engine engine{{Processor::resampler(specs[0])}, on_target({.block_frames = 64})};
    auto input = noise(2, 1'000);
    input.at(400, 0) = 0;
    const auto clean = play(engine, input, blocks_of(64), Caller::offline);
    for (const float bad : {std::nanf(""), HUGE_VALF}) {
        input.at(400, 0) = bad;
        engine.reset();
        EXPECT_TRUE(same_bits(play(engine, input, blocks_of(64), Caller::offline), clean));
    }
    EXPECT_EQ(engine.stats().bad_samples, 2);

    Audio<float> output{2, engine.max_output_frames(1'000)};
    ASSERT_EQ(engine.process(input.view(), output.view()).consumed, 1'000);
    on_audio_thread([&] { engine.reset(); });
    ASSERT_EQ(engine.process(Audio<float>{2, 1'000}.view(), output.view()).consumed, 1'000);
    EXPECT_TRUE(same_bits(output, Audio<float>{2, output.frames()}));
}

TEST_P(EveryBackend, ManyPlanarChannelsGiveTheBitsOfInterleavedOnes) {
    constexpr Frames frames = 1'500;
    // Its frames are the other's channels.
    const auto transposed = [](const Audio<float>& audio) {
        Audio<float> turned{static_cast<int>(audio.frames()), audio.channels};
        for (int f = 0; f < turned.channels; ++f) {
            for (int c = 0; c < audio.channels; ++c) turned.at(c, f) = audio.at(f, c);
        }
        return turned;
    };
    const auto planar = [](Audio<float>& turned) {
        return AudioView::strided(turned.samples.data(), static_cast<int>(turned.frames()),
                                  turned.channels, turned.channels, 1);
    };
    // The amp has an offset.
    const std::pair<Processor, int> loads[] = {
        {Processor::resampler({48'000, 32'000, Quality::fast}), 600},
        {Processor::amp(AmpModel::parse(nam::wavenet())), 20}};
    for (const auto& load : loads) {
        const int channels = load.second;
        auto input = noise(channels, frames);
        for (Frames f = 0; f < frames; f += 25) input.at(f, 2) = f % 2 == 0 ? std::nanf("") : 2e30F;
        const auto run = [&](ConstAudioView in, AudioView out) {
            Engine engine{{load.first}, on_target({.channels = channels, .block_frames = 100})};
            engine.set_offline(true);
            const auto blocks = random_blocks(100, 4);
            for (Progress done; done.consumed < frames;) {
                const auto block =
                    in.slice(done.consumed, std::min(blocks(), frames - done.consumed));
                done.produced += engine.process(block, out.from(done.produced)).produced;
                done.consumed += block.frames();
            }
            EXPECT_EQ(engine.stats().bad_samples, frames / 25);
        };
        Audio<float> expected{channels, frames}, planes = transposed(input),
                                                 result = transposed(expected);
        run(input.view(), expected.view());
        run(planar(planes), planar(result));
        EXPECT_TRUE(same_bits(transposed(result), expected)) << channels;
    }
}

TEST_P(EveryBackend, EnginesComeAndGoWhileOthersRun) {
    std::vector<std::jthread> hosts;
    for (const ResampleSpec& spec : {specs[0], specs[1], specs[2]}) {
        hosts.emplace_back([spec, config = on_target({.block_frames = 64})] {
            const auto input = noise(2, 2'000);
            auto stream = polyphase(spec, 2, config.backend);
            const auto expected = convert(stream, input);
            for (int round = 0; round < 8; ++round) {
                Engine engine{{Processor::resampler(spec)}, config};
                const std::jthread reader{[&](const std::stop_token& stop) {
                    while (!stop.stop_requested()) {
                        EXPECT_EQ(engine.stats().lost_chunks, 0);
                        std::this_thread::yield();
                    }
                }};
                EXPECT_TRUE(
                    same_bits(play(engine, input, blocks_of(64), Caller::offline), expected));
            }
        });
    }
}

TEST_P(EveryBackend, RoundTripsAreRecorded) {
    Engine engine{{Processor::resampler(specs[0])}, on_target({.block_frames = 64})};
    EXPECT_EQ(engine.stats().round_trips.count, 0);
    play(engine, noise(2, 6'400), blocks_of(64), Caller::offline);
    const EngineStats stats = engine.stats();
    EXPECT_GE(stats.on_time_chunks, 100);
    EXPECT_GT(stats.round_trips.count, 20);
    EXPECT_GT(stats.round_trips.median_us, 0);
    EXPECT_LE(stats.round_trips.median_us, stats.round_trips.p999_us);
    EXPECT_LE(stats.round_trips.p999_us, stats.round_trips.max_us);
}

TEST(Engine, BadSettingsAreNamed) {
    const Processor up = Processor::resampler({100, 48'000});
    const auto expect_refused = [](const std::vector<Processor>& chain, const EngineConfig& config,
                                   const char* words) {
        EXPECT_THAT([&] { Engine(chain, config); }, ThrowsMessage<ConfigError>(HasSubstr(words)));
    };
    expect_refused({}, {}, "number of processors is 0");
    expect_refused({up, up}, {}, "takes 100 Hz, but the one before gives 48000 Hz");
    expect_refused({up, Processor::resampler({48'000, 192'000})}, {}, "at most 1024");
    expect_refused({up}, {.channels = -1}, "channels is -1");
    expect_refused({up}, {.block_frames = 0}, "block_frames is 0");
    expect_refused({up}, {.rescue_budget = std::nan("")}, "rescue_budget");
    expect_refused({up}, {.channels = 1'024, .block_frames = 65'536}, "MB of memory");
}

TEST(Engine, RingsThatFitOneByOneButNotTogetherAreRefused) {
    // Each channel's output ring takes 512 MB, and there are at least two.
    const auto channels = static_cast<int>(detail::os::physical_memory_bytes() * 3 / 4 >> 29U);
    if (channels < 2 || channels > max_channels) GTEST_SKIP() << "no setting fits this memory";
    const EngineConfig config{.channels = channels, .block_frames = 16'384};
    EXPECT_THAT([&] { Engine({Processor::resampler({1, 1'024})}, config); },
                ThrowsMessage<ConfigError>(HasSubstr("MB of memory")));
}

TEST(Engine, TooSmallAnOutputChangesNothing) {
    Engine engine{{Processor::resampler(specs[0])}, {}};
    const auto input = noise(2, 441);
    Audio<float> output{2, 479};
    const Progress step = engine.process(input.view(), output.view());
    EXPECT_EQ(step.status, Status::output_too_small);
    EXPECT_EQ(step.consumed, 0);
    EXPECT_EQ(engine.output_frames_for(1), 2);
}

TEST(Engine, AutoKeepsALightLoadOnTheCpu) {
    const Engine engine{{Processor::resampler({44'100, 48'000, Quality::fast})},
                        {.channels = 1, .block_frames = 1}};
    EXPECT_EQ(engine.backend(), Backend::cpu);
}

class FullDevice final : public detail::Device {
    [[noreturn]] static void refuse() { throw BackendError{"out of memory"}; }
    [[nodiscard]] Backend backend() const noexcept override { return Backend::cuda; }
    detail::DeviceMemory allocate(std::size_t) override { refuse(); }
    detail::DeviceMemory map(const detail::HostMemory&) override { refuse(); }
    detail::DeviceMemory load(const detail::Kind&, SampleType, const detail::HostMemory&) override {
        refuse();
    }
    std::unique_ptr<detail::Queue> make_queue(bool) override { refuse(); }
};

TEST(Engine, AGpuThatCannotStartIsAnErrorOnlyIfItWasNamed) {
    const auto full = std::make_shared<FullDevice>();
    const auto engine = [&](Backend asked) {
        return detail::Access::engine_on(full, {Processor::resampler(specs[0])},
                                         {.backend = asked});
    };
    const auto stream = [&](Backend asked) {
        return detail::Access::resampler_on(full, specs[0], {.backend = asked});
    };
    EXPECT_EQ(engine(Backend::automatic).backend(), Backend::cpu);
    EXPECT_EQ(stream(Backend::automatic).backend(), Backend::cpu);
    EXPECT_THROW(engine(Backend::cuda), BackendError);
    EXPECT_THROW(stream(Backend::cuda), BackendError);
}

TEST(Engine, NamingAnAbsentDeviceSaysWhy) {
    const std::string reason = absence(Backend::cuda);
    const EngineConfig config{.backend = Backend::cuda, .device = reason.empty() ? 99 : 0};
    EXPECT_THAT([&] { Engine({Processor::resampler(specs[0])}, config); },
                ThrowsMessage<BackendError>(HasSubstr(reason.empty() ? "no device 99" : reason)));
}

}  // namespace
}  // namespace sincline::test
