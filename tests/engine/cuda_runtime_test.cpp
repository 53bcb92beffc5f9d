// Batches and banks among other users of a real GPU.
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>
#include <malloc.h>
#include <sincline/generator.hpp>

#include <atomic>
#include <chrono>
#include <thread>

#include "tests/support/runtime.hpp"

namespace sincline::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class CudaRuntime : public OnRuntime {};
INSTANTIATE_TEST_SUITE_P(On, CudaRuntime, testing::Values("cuda"),
                         [](const auto& given) { return given.param; });

/// With the driver's pool, and without.
class CudaPool : public OnRuntime {};
INSTANTIATE_TEST_SUITE_P(On, CudaPool, testing::Values("cuda", "cuda_as_oldest"),
                         [](const auto& given) { return given.param; });

/// Holds a stream until it is opened, or gives up after ten seconds.
class Gate {
public:
    explicit Gate(StreamHandle stream) : stream_{static_cast<cudaStream_t>(stream)} {
        const auto hold = [](void* self) {
            auto& gate = *static_cast<Gate*>(self);
            for (int turn = 0; turn < 10'000 && !gate.open_; ++turn) {
                std::this_thread::sleep_for(std::chrono::milliseconds{1});
            }
        };
        EXPECT_EQ(cudaLaunchHostFunc(stream_, hold, this), cudaSuccess);
    }
    Gate(const Gate&) = delete;
    Gate& operator=(const Gate&) = delete;
    ~Gate() {
        open_ = true;
        EXPECT_EQ(cudaStreamSynchronize(stream_), cudaSuccess);
    }

    [[nodiscard]] bool holds() const { return cudaStreamQuery(stream_) == cudaErrorNotReady; }

private:
    cudaStream_t stream_;
    std::atomic<bool> open_{false};
};

TEST_P(CudaPool, CallsWaitForNeitherTheirStreamNorTheDevice) {
    const auto input = noise(2, 30'000);
    const Clip clips[] = {{placed(input), Scale{1.5}}, {placed(input), Rates{16'000, 12'347}}};
    const Clip on_host{view_of(input), Scale{1.5}};
    const BatchResampler batch = resampler();
    StreamBank live = bank({.location = place()});
    const auto stream = runtime_->make_stream();
    std::vector<Array> results;
    {
        const Gate gate{stream.get()};
        const StreamId id = live.add({48'000, SampleType::float32});
        for (int round = 0; round < 3; ++round) {
            results = batch.run(clips, {.stream = stream.get()});
            results.push_back(
                batch.run({&on_host, 1}, {.location = place(), .stream = stream.get()})[0]);
            live.push(id, input.samples.data(), 480);
            live.step({.stream = stream.get()}).audio.release();
        }
        EXPECT_TRUE(gate.holds());
    }
    EXPECT_TRUE(same_bits(fetch<float>(results[1]), fetch<float>(batch.run(clips)[1])));
    EXPECT_TRUE(same_bits(fetch<float>(results[2]), fetch<float>(results[0])));
}

TEST_P(CudaRuntime, ABatchIntoABufferCanBeCaptured) {
    const auto input = noise(1, 9'000);
    const Clip clips[] = {{placed(input), Scale{2}}, {placed(input), Rates{16'000, 12'347}}};
    const BatchResampler batch = resampler();
    const auto owned = runtime_->make_stream();
    auto* stream = static_cast<cudaStream_t>(owned.get());
    const std::vector<std::byte> zeros(batch.output_bytes(clips));
    const Buffer buffer{upload(zeros.data(), zeros.size()), zeros.size()};

    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    const std::vector<Array> results = batch.run(clips, {.stream = stream, .buffer = buffer});
    cudaGraph_t graph = nullptr;
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    EXPECT_THAT([&] { results[1].wait(); }, ThrowsMessage<ConfigError>(HasSubstr("captured")));
    cudaGraphExec_t instance = nullptr;
    ASSERT_EQ(cudaGraphInstantiate(&instance, graph), cudaSuccess);
    cudaGraphDestroy(graph);

    const auto expected = fetch<float>(batch.run(clips)[1]);
    Audio<float> replayed{1, expected.frames()};
    EXPECT_EQ(cudaGraphLaunch(instance, stream), cudaSuccess);
    runtime_->copy(replayed.samples.data(), results[1].view().data,
                   replayed.samples.size() * sizeof(float), stream);
    runtime_->fence(stream)->wait();
    EXPECT_TRUE(same_bits(replayed, expected));
    cudaGraphExecDestroy(instance);
}

TEST_P(CudaPool, WhatWouldFaultTheDeviceIsRefused) {
    const auto input = noise(1, 100);
    const BatchResampler batch = resampler();
    Clip clip{view_of(input), Scale{2}};
    clip.input.location = place();
    EXPECT_THAT(
        [&] { (void)batch.run({&clip, 1}); },
        ThrowsMessage<ConfigError>(HasSubstr("should lie on cuda:0, but lies on the host")));

    clip.input = placed(input);
    const auto owned = runtime_->make_stream();
    auto* stream = static_cast<cudaStream_t>(owned.get());
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    EXPECT_THAT([&] { (void)batch.run({&clip, 1}, {.stream = stream}); },
                ThrowsMessage<ConfigError>(HasSubstr("being captured")));
    cudaGraph_t graph = nullptr;
    EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    cudaGraphDestroy(graph);

    Clip huge = clip;
    huge.input.frames = Frames{1} << 38;
    EXPECT_THAT([&] { (void)batch.run({&huge, 1}); },
                ThrowsMessage<BackendError>(HasSubstr("allocating 2199023255552 bytes")));
    EXPECT_EQ(fetch<float>(batch.run({&clip, 1})[0]).frames(), 200);
}

/// On the host's heap, and on the device.
std::pair<double, double> bytes_in_use() {
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    std::size_t unused = 0, total = 0;
    EXPECT_EQ(cudaMemGetInfo(&unused, &total), cudaSuccess);
    const auto heap = mallinfo2();
    return {heap.uordblks + heap.hblkhd, total - unused};
}

TEST_P(CudaPool, MemoryIsReusedButNeverWhileAnotherStreamNeedsIt) {
    constexpr std::size_t bytes = 1 << 20;
    const auto first = runtime_->make_stream(), second = runtime_->make_stream();
    auto* const held = static_cast<cudaStream_t>(first.get());
    auto* const other = static_cast<cudaStream_t>(second.get());
    void* early = runtime_->allocate(bytes, held);
    runtime_->free(early, held);
    EXPECT_EQ(runtime_->allocate(bytes, held), early);
    void* late = nullptr;
    {
        const Gate gate{held};
        EXPECT_EQ(cudaMemsetAsync(early, 1, bytes, held), cudaSuccess);
        runtime_->free(early, held);
        late = runtime_->allocate(bytes, other);
        EXPECT_EQ(cudaMemsetAsync(late, 2, bytes, other), cudaSuccess);
        EXPECT_TRUE(gate.holds());
    }
    std::vector<char> seen(bytes);
    runtime_->copy(seen.data(), late, bytes, other);
    runtime_->fence(other)->wait();
    runtime_->free(late, other);
    EXPECT_EQ(std::ranges::count(seen, 2), bytes);
}

TEST_P(CudaPool, ItKeepsASixteenthOfTheDeviceAtMost) {
    std::size_t unused = 0, total = 0;
    ASSERT_EQ(cudaMemGetInfo(&unused, &total), cudaSuccess);
    const double before = bytes_in_use().second;
    std::vector<void*> blocks(8);
    for (void*& block : blocks) block = runtime_->allocate(total / 50, nullptr);
    EXPECT_GT(bytes_in_use().second - before, total / 8.0);
    for (void* block : blocks) runtime_->free(block, nullptr);
    EXPECT_LT(bytes_in_use().second - before, total / 16.0 + 64e6);
}

TEST_P(CudaRuntime, TheLastResultTakesThePoolWithIt) {
    const auto input = noise(1, 100'000);
    const Clip clip{view_of(input), Scale{500}};
    Array last = BatchResampler{}.run({&clip, 1}, {.location = place()})[0];
    last.wait();
    const double held = bytes_in_use().second;
    last.release();
    EXPECT_GT(held - bytes_in_use().second, 190e6);
}

TEST_P(CudaRuntime, GeneratorsLeaveTheDevicesMemoryFlat) {
    const GeneratorModel model = GeneratorModel::shipped();
    const std::vector<float> mel(80, -6);
    const auto cycle = [&](int turn) {
        Generator generator{
            model,
            {.precision = turn % 2 == 0 ? Precision::fp32 : Precision::fp16, .location = place()}};
        const StreamId ids[] = {generator.add()};
        static_cast<void>(generator.run(ids, {.mel = {.data = mel.data(), .frames = 80}}));
    };
    for (int turn = 0; turn < 10; ++turn) cycle(turn);
    const double before = bytes_in_use().second;
    for (int turn = 0; turn < 500; ++turn) cycle(turn);
    // The pool grows 32 MB at a time. Losing only the streams' states would take twice that.
    EXPECT_LT(bytes_in_use().second - before, 34e6);
}

TEST_P(CudaRuntime, AStreamInABankTakesUnder32Kb) {
    constexpr int streams = 65'536;
    StreamBank live{{.location = place()}};
    const auto [host_before, device_before] = bytes_in_use();
    std::vector<StreamId> ids(streams);
    for (StreamId& id : ids) id = live.add({48'000});
    BankStep step;
    for (int round = 0; round < 5; ++round) {
        std::fill_n(static_cast<std::int16_t*>(live.stage(ids, 480)), streams * 480, 0);
        step = live.step();
    }
    const auto [host_after, device_after] = bytes_in_use();
    const double each = (host_after - host_before + device_after - device_before) / streams;
    RecordProperty("bytes", static_cast<int>(each));
    EXPECT_GT(each, 16'000) << "the rings were not counted";
    EXPECT_LT(each, 32'000);
}

TEST_P(CudaRuntime, TenThousandCyclesLeaveMemoryFlat) {
    const auto input = noise(1, 48'000);
    const Clip clips[] = {{view_of(input), Scale{1.5}}, {view_of(input), Rates{16'000, 12'347}}};
    // The first keeps the device open, as a program's own use of it would.
    const BatchResampler kept{{.backend = Backend::cuda}};
    StreamBank live{{.location = place()}};
    const auto cycles = [&](int count) {
        for (int cycle = 0; cycle < count; ++cycle) {
            kept.run(clips, {.location = place()})[0].wait();
            const StreamId id = live.add({48'000, SampleType::float32});
            live.push(id, input.samples.data(), 480 + cycle % 5'000);
            live.step().audio.release();
            live.remove(id);
            if (cycle % 50 != 0) continue;
            BatchResampler{}.run(clips, {.location = place()}).clear();
            StreamBank brief{{.location = place()}};
            brief.push(brief.add({8'000}), input.samples.data(), 160);
            brief.step().audio.release();
        }
        return bytes_in_use();
    };
    const auto [host_before, device_before] = cycles(500);
    const auto [host_after, device_after] = cycles(10'000);
    // A leak of even the smallest buffer in each cycle would exceed these.
    EXPECT_LT(host_after - host_before, 0.5e6);
    EXPECT_LT(device_after - device_before, 2e6);
}

}  // namespace
}  // namespace sincline::test
