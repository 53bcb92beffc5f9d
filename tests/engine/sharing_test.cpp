// How a partition is sized, and which late chunks are put down to other work, on a stand-in GPU.
#include <gmock/gmock.h>
#include <sincline/sincline.h>

#include <list>

#include "engine/c_api/convert.hpp"
#include "engine/core/access.hpp"
#include "engine/run/live/contention_count.hpp"
#include "engine/run/live/engine_loads.hpp"
#include "engine/run/live/partition.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"
#include "tests/support/troubled_device.hpp"

namespace sincline::test {
namespace {

using namespace std::chrono_literals;
using detail::Seconds;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::vector<int> kept_choices{4, 12, 20, 28, 36, 44, 52, 60};

class StandInPartitioner final : public detail::Partitioner {
public:
    explicit StandInPartitioner(detail::Device& device) : device_{device} {}

    [[nodiscard]] int multiprocessors() const noexcept override { return 68; }
    [[nodiscard]] std::vector<int> choices() const override { return kept_choices; }
    std::unique_ptr<detail::Queue> make_queue(int) override { return device_.make_queue(false); }
    StreamHandle model_stream(int kept) override { return &streams.emplace_back(kept); }

    std::list<int> streams;

private:
    detail::Device& device_;
};

class Sharing : public testing::Test {
protected:
    void TearDown() override { device->trouble = Trouble::none; }

    /// Its blocks last a minute, so no machine is too slow for them.
    Engine light_engine(bool resident = false) {
        return detail::Access::engine_on(device, {Processor::gain(100, -6)},
                                         {.block_frames = 6'000, .resident_kernel = resident});
    }

    GpuPartition partition(int keep = 0) { return partition_device(device, partitioner, keep); }

    /// Twenty blocks of 1 ms come while a step is stuck, which then claims this wait.
    EngineStats stats_after_a_stall(double rescue_budget, std::chrono::nanoseconds claimed) {
        Engine engine = detail::Access::engine_on(
            device, {Processor::gain(64'000, -6)},
            {.block_frames = 64, .constant_block = true, .rescue_budget = rescue_budget});
        const auto input = noise(2, 64);
        Audio<float> output{2, 64};
        const auto process = [&] { return engine.process(input.view(), output.view()); };
        device->trouble = Trouble::stall;
        for (int block = 0; block <= 20; ++block) static_cast<void>(on_audio_thread(process));
        device->contended_ns = claimed.count();
        device->trouble = Trouble::none;
        engine.set_offline(true);
        EXPECT_EQ(process().status, Status::ok);
        return engine.stats();
    }

    std::shared_ptr<TroubledDevice> device =
        std::make_shared<TroubledDevice>(Backend::cpu, Backend::cuda);
    StandInPartitioner partitioner{*device};
};

int fewest_for(Seconds on_all, const std::function<Seconds(int)>& step) {
    return detail::fewest_that_keep_up(kept_choices, 1ms, on_all, step);
}

TEST_F(Sharing, TheFewestThatTakeHalfABlockAreKept) {
    const auto spread = [](Seconds work) {
        return fewest_for(work / 68, [=](int kept) { return work / kept; });
    };
    EXPECT_EQ(spread(1ms), 4);
    EXPECT_EQ(spread(9.9ms), 20);
    EXPECT_EQ(spread(10.1ms), 28);
    EXPECT_EQ(spread(29ms), 60);
}

TEST_F(Sharing, TimeThatMoreMultiprocessorsWouldNotSaveKeepsNoMore) {
    EXPECT_EQ(fewest_for(700us, [](int kept) { return Seconds{690us} + Seconds{1ms} / kept; }), 20);
}

TEST_F(Sharing, ALoadThatNeedsTheWholeGpuIsRefused) {
    EXPECT_THAT([] { return fewest_for(600us, [](int kept) { return 68 * 600us / kept; }); },
                ThrowsMessage<ConfigError>(HasSubstr("take 600 us for a block of 1000 us")));
    EXPECT_THROW(fewest_for(2ms, [](int) { return 2ms; }), ConfigError);
}

TEST_F(Sharing, KeepIsRoundedUpAndNeedsNoEngine) {
    const GpuPartition made = partition(13);
    EXPECT_EQ(made.kept_multiprocessors, 20);
    EXPECT_EQ(made.model_multiprocessors, 48);
    EXPECT_EQ(*static_cast<int*>(made.model_stream), 20);
    EXPECT_EQ(partition(60).kept_multiprocessors, 60);
    EXPECT_EQ(device->steps, 0);
}

TEST_F(Sharing, ARefusedPartitionMakesNoStream) {
    EXPECT_THAT([&] { return partition(61); }, ThrowsMessage<ConfigError>(HasSubstr("keep is 61")));
    EXPECT_THAT([&] { return partition(-1); }, ThrowsMessage<ConfigError>(HasSubstr("keep is -1")));
    EXPECT_THAT([&] { return partition(); }, ThrowsMessage<ConfigError>(HasSubstr("no engine")));
    const Engine engine = light_engine();
    device->trouble = Trouble::failure;
    EXPECT_THROW(partition(), BackendError);
    EXPECT_TRUE(partitioner.streams.empty());
}

TEST_F(Sharing, TheEnginesThatLiveOnTheDeviceAreTimedTogether) {
    const Engine first = light_engine();
    const Engine on_cpu{{Processor::gain(100, -6)}, {.backend = Backend::cpu}};
    {
        const Engine second = light_engine();
        device->jobs = device->steps = 0;
        EXPECT_EQ(partition().kept_multiprocessors, 4);
        EXPECT_GT(device->steps, 0);
        EXPECT_EQ(device->jobs, 2 * device->steps);
    }
    const auto loads = detail::loads_on(*device);
    ASSERT_EQ(loads.size(), 1);
    EXPECT_EQ(loads[0].block, 1min);
    EXPECT_EQ(loads[0].work.load.channels, 2);
}

TEST_F(Sharing, AResidentKernelGetsItsQuarterOnTop) {
    const Engine engine = light_engine(true);
    EXPECT_EQ(partition().kept_multiprocessors, 28);
}

TEST_F(Sharing, TimingLeavesARunningStreamAsItWas) {
    Engine engine = light_engine();
    const auto input = noise(2, 20'000);
    const auto expected = play(engine, input, blocks_of(6'000), Caller::offline);
    engine.reset();
    const auto partitioning = [&] { return Frames{1'500} * partition().kept_multiprocessors; };
    EXPECT_TRUE(same_bits(play(engine, input, partitioning, Caller::offline), expected));
}

TEST_F(Sharing, LostAndRescuedChunksThatWaitedForOtherWorkAreCounted) {
    const EngineStats faded = stats_after_a_stall(0, 15ms);
    EXPECT_EQ(faded.lost_chunks, 20);
    EXPECT_EQ(faded.contended_chunks, 15);
    EXPECT_EQ(detail::c_api::to_c(faded).contended_chunks, 15);
    const EngineStats exact = stats_after_a_stall(HUGE_VAL, 15ms);
    EXPECT_EQ(exact.rescued_chunks, 20);
    EXPECT_EQ(exact.contended_chunks, 15);
}

TEST_F(Sharing, AStallOfOurOwnIsNotPutDownToOtherWork) {
    for (const auto claimed : {0us, 500us}) {
        const EngineStats stats = stats_after_a_stall(0, claimed);
        EXPECT_EQ(stats.lost_chunks, 20);
        EXPECT_EQ(stats.contended_chunks, 0);
    }
}

TEST_F(Sharing, AWaitCountsOnlyTheChunksThatWereLateDuringIt) {
    detail::Counter total;
    detail::ContentionCount count{total, 1ms};
    count.chunk_was_late();
    count.step_ended(0ms);
    count.step_ended(9ms);
    EXPECT_EQ(total.get(), 0);
    count.chunk_was_late();
    count.step_ended(9ms);
    EXPECT_EQ(total.get(), 1);
}

TEST_F(Sharing, CNeedsAPlaceForTheResult) {
    sincline_partition unsized{};
    EXPECT_EQ(sincline_partition_gpu(nullptr, &unsized), SINCLINE_INVALID_ARGUMENT);
    EXPECT_EQ(sincline_partition_gpu(nullptr, nullptr), SINCLINE_INVALID_ARGUMENT);
    EXPECT_THAT(sincline_last_error(), HasSubstr("partition must point"));
}

TEST_F(Sharing, WithoutAGpuTheErrorSaysWhy) {
    if (absence(Backend::cuda).empty()) GTEST_SKIP() << "there is a GPU";
    EXPECT_THAT([] { return partition_gpu({.keep = 8}); },
                ThrowsMessage<BackendError>(HasSubstr("CUDA")));
    sincline_partition made{};
    made.size = sizeof made;
    EXPECT_EQ(sincline_partition_gpu(nullptr, &made), SINCLINE_BACKEND_ERROR);
    EXPECT_EQ(made.model_stream, nullptr);
}

}  // namespace
}  // namespace sincline::test
