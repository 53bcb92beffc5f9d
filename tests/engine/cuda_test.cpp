// Sharing a GPU with the program around us, and surviving its real faults.
#include <cuda_runtime_api.h>

#include <atomic>
#include <thread>

#include "engine/chain/pipeline.hpp"
#include "engine/processors/resample/resample_plan.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"

namespace sincline::test {
namespace {

constexpr ResampleSpec spec{44'100, 48'000};

class Cuda : public OnTarget {};
INSTANTIATE_TEST_SUITE_P(On, Cuda,
                         testing::Values(Target{"cuda", Backend::cuda},
                                         Target{"cuda_resident", Backend::cuda, 0, true}),
                         testing::PrintToStringParamName());

TEST_P(Cuda, TheHostsDeviceWideWaitsReturnWhileAudioRuns) {
    Engine engine{{Processor::resampler(spec)}, on_target({.block_frames = 64})};
    const auto input = noise(2, 2'000);
    const auto expected = play(engine, input, blocks_of(64), Caller::offline);
    std::atomic<bool> finished{false};
    const std::jthread host{[&] {
        for (int round = 0; round < 5; ++round) {
            void* memory = nullptr;
            EXPECT_EQ(cudaMalloc(&memory, 1U << 24U), cudaSuccess);
            EXPECT_EQ(cudaFree(memory), cudaSuccess);
            EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
        }
        finished = true;
    }};
    for (int round = 0; !finished; ++round) {
        ASSERT_LT(round, 20'000) << "the host is still waiting";
        engine.reset();
        ASSERT_TRUE(same_bits(play(engine, input, blocks_of(64), Caller::offline), expected));
    }
    EXPECT_EQ(engine.backend(), Backend::cuda);
}

TEST_P(Cuda, AStreamGoesOnAfterAPause) {
    // Long enough for a resident kernel to end itself.
    Engine engine{{Processor::resampler(spec)}, on_target({.block_frames = 64})};
    const auto input = noise(2, 1'000);
    const auto expected = play(engine, input, blocks_of(64), Caller::offline);
    engine.reset();
    const auto pausing = [pause = 24]() mutable {
        std::this_thread::sleep_for(std::chrono::milliseconds{++pause});
        return 64;
    };
    EXPECT_TRUE(same_bits(play(engine, input, pausing, Caller::offline), expected));
    EXPECT_EQ(engine.stats().rescued_chunks, 0);
}

/// Runs a kernel on a null table, which spoils the context for the whole process.
void fault_the_device() {
    const auto plan = detail::ResamplePlan::of(spec);
    const auto device = detail::open_device(Backend::cuda);
    const detail::Ring shape = detail::ring_shape(1, 512, SampleType::float32);
    const auto memory = device->allocate(shape.bytes());
    const detail::Ring ring = shape.at(memory.get());
    const auto queue = device->make_queue(false);
    queue->add(plan->kind(), {ring, {}, ring, ring, {0, 1}}, {.now = {plan.get()}, .next = {}});
    EXPECT_NE(queue->finish(), nullptr);
}

void survive_a_fault(const EngineConfig& config) {
    Engine engine{{Processor::resampler(spec)}, config};
    const auto input = noise(2, 6'400);
    const auto expected = play(engine, input, blocks_of(64), Caller::offline);
    engine.reset();
    const auto blocks = [index = 0]() mutable {
        if (++index == 50) fault_the_device();
        return 64;
    };
    EXPECT_LT(error_db(play(engine, input, blocks, Caller::offline), expected), -120);
    EXPECT_EQ(engine.backend(), Backend::cpu);
    EXPECT_NE(engine.stats().device_failure, nullptr);
    EXPECT_THROW(Engine({Processor::resampler(spec)}, config), BackendError);
}

TEST_P(Cuda, AFaultedDeviceIsLeft) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto in_own_process = [] {
        survive_a_fault(on_target({.block_frames = 64}));
        std::_Exit(HasFailure() ? 1 : 0);
    };
    EXPECT_EXIT(in_own_process(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace sincline::test
