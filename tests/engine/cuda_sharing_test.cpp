// Live audio beside a kernel that holds a real GPU, with and without a partition.
#include <gmock/gmock.h>
#include <sincline/sincline.h>
#include <sincline/partition.hpp>

#include <thread>

#include "engine/core/os/wait.hpp"
#include "tests/support/amp_models.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/gpu_hog.hpp"
#include "tests/support/play.hpp"

namespace sincline::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class CudaSharing : public testing::Test {
protected:
    void SetUp() override {
        if (const std::string reason = absence(Backend::cuda); !reason.empty())
            GTEST_SKIP() << reason;
        ASSERT_EQ(cudaDeviceGetAttribute(&all, cudaDevAttrMultiProcessorCount, 0), cudaSuccess);
    }

    static Engine amps(int channels, Frames block = 64) {
        return Engine{{Processor::amp(AmpModel::parse(nam::standard()))},
                      {.channels = channels,
                       .block_frames = block,
                       .backend = Backend::cuda,
                       .rescue_budget = 0}};
    }

    int all = 0;
};

class CudaPartition : public CudaSharing {
protected:
    void SetUp() override {
        CudaSharing::SetUp();
        if (IsSkipped()) return;
        int driver = 0;
        cudaDriverGetVersion(&driver);
        if (std::min(driver, CUDART_VERSION) >= 12'040) return;
        EXPECT_THAT([] { return partition_gpu({.keep = 1}); },
                    ThrowsMessage<BackendError>(HasSubstr("CUDA 12.4")));
        GTEST_SKIP() << "the toolkit or the driver is older than CUDA 12.4";
    }
};

TEST_F(CudaSharing, ChunksThatWaitForAnotherKernelAreCountedAsContended) {
    Engine engine = amps(2);
    const auto input = noise(2, 64);
    Audio<float> output{2, 64};
    GpuHog hog{nullptr, all};
    for (int block = 0; block < 50; ++block) {
        std::this_thread::sleep_for(std::chrono::milliseconds{2});
        static_cast<void>(
            on_audio_thread([&] { return engine.process(input.view(), output.view()); }));
    }
    hog.release();
    engine.set_offline(true);
    EXPECT_EQ(engine.process(input.view(), output.view()).status, Status::ok);
    const EngineStats stats = engine.stats();
    EXPECT_GE(stats.lost_chunks, 45);
    EXPECT_GE(stats.contended_chunks, stats.lost_chunks / 2);
    EXPECT_EQ(engine.backend(), Backend::cuda);
}

TEST_F(CudaSharing, ALoadThatIsTooHeavyIsNotPutDownToOtherWork) {
    // No GPU gets through an amp's layers in the time of one frame. It must have no other work.
    Engine engine = amps(64, 1);
    play(engine, noise(64, 5'000), blocks_of(1), Caller::offline);
    EXPECT_LT(engine.stats().contended_chunks, engine.stats().on_time_chunks / 10);
    EXPECT_EQ(engine.backend(), Backend::cuda);
}

TEST_F(CudaPartition, TheAudioGoesOnWhileTheModelHoldsAllOfItsShare) {
    Engine engine = amps(32);
    const auto input = noise(32, 2'000);
    const auto expected = play(engine, input, blocks_of(64), Caller::offline);
    const GpuPartition partition = partition_gpu({.keep = all / 8});
    EXPECT_GE(partition.kept_multiprocessors, all / 8);
    EXPECT_EQ(partition.kept_multiprocessors + partition.model_multiprocessors, all);

    GpuHog hog{partition.model_stream, partition.model_multiprocessors};
    engine.reset();
    EXPECT_TRUE(same_bits(play(engine, input, blocks_of(64), Caller::offline), expected));
    EXPECT_TRUE(hog.running());
    EXPECT_EQ(hog.release(), partition.model_multiprocessors);
    EXPECT_EQ(engine.backend(), Backend::cuda);
}

TEST_F(CudaPartition, ALightLoadKeepsTheFewestAndEqualPartitionsShareAStream) {
    EXPECT_THAT([] { return partition_gpu(); }, ThrowsMessage<ConfigError>(HasSubstr("no engine")));
    const Engine engine{{Processor::gain(100, -6)},
                        {.block_frames = 6'000, .backend = Backend::cuda}};
    const GpuPartition measured = partition_gpu(), fewest = partition_gpu({.keep = 1});
    EXPECT_EQ(measured.kept_multiprocessors, fewest.kept_multiprocessors);
    EXPECT_EQ(measured.model_stream, fewest.model_stream);
    EXPECT_NE(partition_gpu({.keep = all / 2}).model_stream, fewest.model_stream);
}

TEST_F(CudaPartition, SomeMustBeLeftOnAGpuThatExists) {
    EXPECT_THAT([&] { return partition_gpu({.keep = all}); },
                ThrowsMessage<ConfigError>(HasSubstr("keep is " + std::to_string(all))));
    EXPECT_THAT([] { return partition_gpu({.device = 99, .keep = 1}); },
                ThrowsMessage<BackendError>(HasSubstr("no device 99")));
}

TEST_F(CudaPartition, TheCallersOwnStreamsStillReachTheWholeGpu) {
    static_cast<void>(partition_gpu({.keep = all / 2}));
    EXPECT_EQ(GpuHog(nullptr, all).release(), all);
}

TEST_F(CudaPartition, CGivesTheSame) {
    const sincline_partition_config config{.size = sizeof config, .device = 0, .keep = all / 4};
    sincline_partition partition{};
    partition.size = sizeof partition;
    ASSERT_EQ(sincline_partition_gpu(&config, &partition), SINCLINE_OK) << sincline_last_error();
    const GpuPartition expected = partition_gpu({.keep = all / 4});
    EXPECT_EQ(partition.model_stream, expected.model_stream);
    EXPECT_EQ(partition.model_multiprocessors, expected.model_multiprocessors);
    EXPECT_EQ(partition.kept_multiprocessors, expected.kept_multiprocessors);
}

}  // namespace
}  // namespace sincline::test
