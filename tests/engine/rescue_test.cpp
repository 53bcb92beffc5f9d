// What is heard when the worker stalls, fails or dies. Time here is counted in blocks, and the
// test waits for the worker between them, so nothing depends on this machine's speed.
#include "engine/core/access.hpp"
#include "engine/run/live/scheduler.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"
#include "tests/support/troubled_device.hpp"

namespace sincline::test {
namespace {

using namespace std::chrono_literals;

constexpr ResampleSpec spec{44'100, 48'000};
constexpr Frames block = 64;

class Rescue : public OnTarget {
protected:
    void TearDown() override {
        if (device) device->trouble = Trouble::none;
        OnTarget::TearDown();
    }

    Engine make_engine(double rescue_budget, bool constant = true, Backend claimed = Backend::cuda,
                       const std::vector<Processor>& chain = {Processor::resampler(spec)}) {
        if (!device) device = std::make_shared<TroubledDevice>(GetParam().backend, claimed);
        return detail::Access::engine_on(device, chain,
                                         on_target({.block_frames = block,
                                                    .constant_block = constant,
                                                    .rescue_budget = rescue_budget}));
    }

    /// Gives a healthy worker all the time it needs, and has `trouble` over a range of blocks.
    Blocks paced(Trouble trouble, int first, int count, const Blocks& sizes = blocks_of(block)) {
        // When a later engine has made several round trips, the worker has answered earlier ones.
        const auto witness = std::make_shared<Engine>(make_engine(HUGE_VAL));
        witness->set_offline(true);
        return [this, trouble, first, count, sizes, witness, index = -1]() mutable {
            ++index;
            if (index <= first || index >= first + count) {
                device->trouble = Trouble::none;
                Audio<float> output{2, 6 * block};
                EXPECT_EQ(witness->process(noise(2, 5 * block).view(), output.view()).status,
                          Status::ok);
            }
            if (index == first) device->trouble = trouble;
            return sizes();
        };
    }

    static Audio<float> undisturbed(const Audio<float>& input) {
        auto stream = polyphase(spec, 2);
        return convert(stream, input);
    }

    /// The stream has gone back to a worker: waiting for it leaves nothing to rescue.
    static void expect_a_worker_serves(Engine& engine) {
        const std::int64_t rescued = engine.stats().rescued_chunks;
        engine.reset();
        const auto input = noise(2, 2'000, 9);
        EXPECT_LT(
            error_db(play(engine, input, blocks_of(block), Caller::offline), undisturbed(input)),
            -115);
        EXPECT_EQ(engine.stats().rescued_chunks, rescued);
    }

    std::shared_ptr<TroubledDevice> device;
};

INSTANTIATE_TEST_SUITE_P(On, Rescue, testing::ValuesIn(engine_targets()),
                         testing::PrintToStringParamName());

TEST_P(Rescue, TheLatencyGivesAWorkerTimeForEveryChunk) {
    const auto to = [](std::int64_t in, std::int64_t out, Phase phase = Phase::linear) {
        return Processor::resampler({in, out, Quality::fast, phase});
    };
    const std::vector<Processor> chains[] = {{to(44'100, 48'000)},
                                             {to(100, 7'001, Phase::minimum)},
                                             {to(7'001, 100, Phase::minimum)},
                                             {to(16'000, 1'237), to(1'237, 44'100)}};
    for (const auto& chain : chains) {
        for (const bool constant : {true, false}) {
            Engine engine = make_engine(HUGE_VAL, constant, Backend::cuda, chain);
            // The hardest is a full block after tiny ones that were held back.
            const Blocks uneven = [pick = random_blocks(2 * block, 3)] {
                const Frames size = pick();
                return size > block ? block : size % 2 == 0 ? size : size / 16;
            };
            play(engine, noise(2, 50 * block),
                 paced(Trouble::none, 0, 0, constant ? blocks_of(block) : uneven),
                 Caller::audio_thread);
            EXPECT_GT(engine.stats().on_time_chunks, 40);
            EXPECT_EQ(engine.stats().rescued_chunks, 0) << "chain " << &chain - chains;
        }
    }
}

TEST_P(Rescue, AStallCannotBeHeard) {
    // 1 to 500 ms. From 6 blocks on the worker's history is too old, and is sent again.
    for (const int blocks : {1, 2, 5, 6, 7, 35, 345}) {
        const auto input = noise(2, (blocks + 80) * block);
        Engine engine = make_engine(HUGE_VAL);
        const auto output =
            play(engine, input, paced(Trouble::stall, 20, blocks + 1), Caller::audio_thread);
        EXPECT_LT(error_db(output, undisturbed(input)), -115) << blocks << " blocks";
        const EngineStats stats = engine.stats();
        EXPECT_GE(stats.rescued_chunks, blocks);
        EXPECT_LE(stats.rescued_chunks, blocks + 1) << "the worker did not come straight back";
        EXPECT_EQ(stats.lost_chunks, 0);
        EXPECT_EQ(engine.backend(), Backend::cuda);
    }
}

TEST_P(Rescue, StallsInAChainWithUnevenBlocksCannotBeHeard) {
    const std::vector chain{Processor::resampler({44'100, 8'001}),
                            Processor::resampler({8'001, 48'000, Quality::best})};
    const auto input = noise(2, 12'000);
    Engine engine = make_engine(HUGE_VAL, false, Backend::cuda, chain);
    const auto expected = play(engine, input, blocks_of(block), Caller::offline);
    for (unsigned seed = 0; seed < 4; ++seed) {
        engine.reset();
        const auto sizes = random_blocks(2 * block, seed);
        const auto output = play(
            engine, input,
            [&, random = std::mt19937{seed}]() mutable {
                if (random() % 8 == 0) {
                    device->trouble =
                        device->trouble == Trouble::none ? Trouble::stall : Trouble::none;
                }
                std::this_thread::sleep_for(100us);
                return sizes();
            },
            Caller::audio_thread);
        device->trouble = Trouble::none;
        EXPECT_LT(error_db(output, expected), -115) << "seed " << seed;
    }
    EXPECT_GT(engine.stats().rescued_chunks, 0);
}

TEST_P(Rescue, AFailedOrDeadDeviceIsLeftAndTheStreamGoesOn) {
    for (const Trouble trouble : {Trouble::failure, Trouble::death}) {
        device.reset();
        const auto input = noise(2, 100 * block);
        Engine engine = make_engine(HUGE_VAL);
        const auto output = play(engine, input, paced(trouble, 20, 999), Caller::audio_thread);
        EXPECT_LT(error_db(output, undisturbed(input)), -115);
        EXPECT_EQ(engine.stats().lost_chunks, 0);
        // One more pass, in case the news came only after the last block.
        engine.reset();
        play(engine, input, blocks_of(block), Caller::offline);
        EXPECT_EQ(engine.backend(), Backend::cpu);
        EXPECT_STREQ(engine.stats().device_failure, trouble == Trouble::failure
                                                        ? "the test broke it"
                                                        : "the worker thread has ended");
        expect_a_worker_serves(engine);
    }
}

TEST_P(Rescue, WithNoWorkerLeftTheAudioThreadCarriesOn) {
    const auto input = noise(2, 200 * block);
    Engine engine = make_engine(HUGE_VAL, true, Backend::cpu);
    device->trouble = Trouble::death;
    for (const Caller caller : {Caller::audio_thread, Caller::offline}) {
        engine.reset();
        EXPECT_LT(error_db(play(engine, input, blocks_of(block), caller), undisturbed(input)),
                  -115);
    }
    // A later engine gets a worker that is alive.
    device->trouble = Trouble::none;
    Engine later = make_engine(HUGE_VAL, true, Backend::cpu);
    expect_a_worker_serves(later);
}

TEST_P(Rescue, AHungDeviceIsLeftAndCannotHoldUpTheDestructor) {
    {
        Engine engine = make_engine(HUGE_VAL);
        device->trouble = Trouble::stall;
        const auto input = noise(2, 10 * block);
        Audio<float> output{2, 11 * block};
        const auto left = [&] {
            on_audio_thread([&] { return engine.process(input.view(), output.view()); });
            return engine.backend() == Backend::cpu;
        };
        ASSERT_TRUE(detail::wait_until(left, 60s));
        EXPECT_STREQ(engine.stats().device_failure, "the device has stopped answering");
        expect_a_worker_serves(engine);
    }
    // It wakes after its engine has gone, and then lets go of everything.
    device->trouble = Trouble::none;
    EXPECT_TRUE(detail::wait_until([&] { return device.use_count() == 1; }, 60s));
}

TEST_P(Rescue, APauseOfTheWholeProcessDoesNotCostTheDevice) {
    Engine engine = make_engine(HUGE_VAL);
    const auto pausing = [index = 0, blocks = paced(Trouble::stall, 5, 2)]() mutable {
        if (index++ == 6) std::this_thread::sleep_for(2'100ms);
        return blocks();
    };
    play(engine, noise(2, 10 * block), pausing, Caller::audio_thread);
    EXPECT_EQ(engine.stats().rescued_chunks, 1);
    EXPECT_EQ(engine.backend(), Backend::cuda);
}

TEST_P(Rescue, WithFadeALateChunkIsAwaitedWithinTheBudget) {
    const detail::Chain chain{std::array{Processor::resampler(spec)}};
    device = std::make_shared<TroubledDevice>(GetParam().backend, Backend::cuda);
    const auto input = noise(2, block);
    Audio<float> output{2, 2 * block};
    // Twenty blocks in a burst. The scheduler is made by hand, so as to fade whatever the budget.
    const auto lost = [&](double budget, bool recovers) {
        const auto report = std::make_unique<detail::Report>();
        const EngineConfig config =
            on_target({.block_frames = block, .constant_block = true, .rescue_budget = budget});
        detail::Scheduler scheduler{chain, device, config, detail::LatePolicy::fade, *report};
        device->trouble = Trouble::stall;
        const std::jthread release{[&] {
            std::this_thread::sleep_for(20ms);
            if (recovers) device->trouble = Trouble::none;
        }};
        for (int i = 0; i < 20; ++i) {
            on_audio_thread(
                [&] { scheduler.process(block, input.view(), output.view(), false, Submit::now); });
        }
        device->trouble = Trouble::none;
        return report->lost.get();
    };
    EXPECT_EQ(lost(1e5, true), 0);
    EXPECT_EQ(lost(0.5, false), 19);
}

TEST_P(Rescue, WithoutTheBudgetALossIsAShortCountedFade) {
    const auto input = tones<float>({0.002, 0.003}, 300 * block);
    const auto expected = undisturbed(input);
    for (const int blocks : {2, 30}) {
        Engine engine = make_engine(0);
        ASSERT_EQ(engine.guarantee(), Guarantee::fade);
        const auto output =
            play(engine, input, paced(Trouble::stall, 100, blocks + 1), Caller::audio_thread);
        EXPECT_GE(engine.stats().lost_chunks, blocks);
        EXPECT_LE(engine.stats().lost_chunks, blocks + 1);
        EXPECT_EQ(engine.stats().rescued_chunks, 0);

        // A cut would jump by up to 0.9. The tones themselves move by 0.016 a frame.
        Frames right = 0;
        for (Frames f = 200; f < output.frames() - 200; ++f) {
            for (int c = 0; c < 2; ++c) {
                ASSERT_LT(std::abs(output.at(f, c) - output.at(f - 1, c)), 0.05) << "frame " << f;
            }
            right += f > 140 * 70 && output.at(f) == expected.at(f) ? 1 : 0;
        }
        EXPECT_GT(right, 50 * 70) << "it did not come back in time";
        if (blocks == 30) {
            EXPECT_EQ(output.at(115 * 70), 0);
        }
    }
}

TEST_P(Rescue, APlanarStreamFadesFromItsLastSample) {
    device = std::make_shared<TroubledDevice>(GetParam().backend, Backend::cuda);
    Engine engine = detail::Access::engine_on(
        device, {Processor::resampler(spec)},
        on_target(
            {.channels = 1, .block_frames = block, .constant_block = true, .rescue_budget = 0}));
    const Audio<float> input{1, block, 0.5F};
    Audio<float> output{1, 2 * block};
    engine.set_offline(true);
    for (int i = 0; i < 10; ++i)
        ASSERT_EQ(engine.process(input.view(), output.view()).status, Status::ok);
    engine.set_offline(false);
    device->trouble = Trouble::stall;
    for (int i = 0; engine.process(input.view(), output.view()).status == Status::ok; ++i)
        ASSERT_LT(i, 3);
    device->trouble = Trouble::none;
    EXPECT_NEAR(output.at(0), 0.5, 0.01);
    EXPECT_LT(output.at(block - 1), 0.25);
}

TEST_P(Rescue, ACallThatLosesAChunkSaysSoAndTheStreamGoesOn) {
    Engine engine = make_engine(0);
    const auto input = noise(2, 10 * block);
    Audio<float> output{2, 11 * block};
    const auto process = [&] { return engine.process(input.view(), output.view()); };
    device->trouble = Trouble::stall;
    const Frames owed = engine.output_frames_for(input.frames());
    const Progress step = on_audio_thread(process);
    EXPECT_EQ(step.status, Status::lost);
    EXPECT_EQ(step.consumed, input.frames());
    EXPECT_EQ(step.produced, owed);
    EXPECT_EQ(on_audio_thread([&] { return engine.flush(output.view()); }).status, Status::lost);

    device->trouble = Trouble::none;
    engine.reset();
    engine.set_offline(true);
    EXPECT_EQ(process().status, Status::ok);
}

TEST_P(Rescue, EnginesShareOneWorkerAndOneStep) {
    std::vector<Engine> engines;
    engines.reserve(9);
    for (int i = 0; i < 9; ++i) engines.push_back(make_engine(HUGE_VAL));
    const auto input = noise(2, block);
    Audio<float> output{2, 2 * block};
    const int steps = device->steps, jobs = device->jobs;
    device->trouble = Trouble::stall;
    for (Engine& engine : engines) {
        ASSERT_EQ(engine.process(input.view(), output.view()).status, Status::ok);
        ASSERT_TRUE(detail::wait_until([&] { return device->stalled.load(); }, 60s));
    }
    device->trouble = Trouble::none;
    engines.clear();
    EXPECT_EQ(device->jobs - jobs, 9);
    EXPECT_EQ(device->steps - steps, 2) << "one that stalled, and one for the other eight";
}

TEST(Guarantee, IsExactOnlyIfTheCpuCanKeepUp) {
    const auto guarantee = [](const ResampleSpec& rates, int channels) {
        return Engine{{Processor::resampler(rates)}, {.channels = channels, .block_frames = 64}}
            .guarantee();
    };
    EXPECT_EQ(guarantee({3, 2}, 1), Guarantee::exact);
    EXPECT_EQ(guarantee({12'000'000, 9'000'000, Quality::best}, 256), Guarantee::fade);
}

TEST(RoundTripLog, PercentilesAreRoundedUpByAtMostTwoPercent) {
    const auto log = std::make_unique<detail::RoundTripLog>();
    for (std::int64_t microseconds = 1; microseconds <= 10'000; ++microseconds) {
        log->record(microseconds * 1'000);
    }
    const RoundTrips summary = log->summary();
    EXPECT_EQ(summary.count, 10'000);
    EXPECT_NEAR(summary.median_us, 5'050, 50);
    EXPECT_NEAR(summary.p99_us, 9'950, 50);
    EXPECT_NEAR(summary.p999_us, 9'995, 5);
    EXPECT_EQ(summary.max_us, 10'000);
    log->record(std::int64_t{1} << 50);
    EXPECT_EQ(log->summary().count, 10'001);
}

}  // namespace
}  // namespace sincline::test
