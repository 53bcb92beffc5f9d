#include <algorithm>

#include "engine/core/ratio.hpp"
#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/driver/queue_kernel.hpp"

namespace sincline::detail::cuda {
namespace {

constexpr int threads = 256;
using Word = unsigned long long;

struct Arguments {
    FetchTask first;  // it rides along, which saves a trip over the bus
    const FetchTask* tasks;
    volatile std::uint32_t* flag;  // if set, there is nothing to fetch
    std::uint32_t value;
};

template <class T>
__device__ void fetch(const FetchTask& task) {
    const auto frames = static_cast<std::uint32_t>(task.range.size());
    const std::uint32_t warp = (blockIdx.x * threads + threadIdx.x) / 32,
                        warps = gridDim.x * threads / 32;
    // A warp takes 32 frames of one channel at a time.
    const std::uint32_t runs = (frames + 31) / 32;
    for (std::uint32_t run = warp; run < runs * task.to.channels; run += warps) {
        const auto channel = static_cast<int>(run / runs);
        const Frames frame = task.range.begin + run % runs * 32 + threadIdx.x % 32;
        if (frame < task.range.end)
            task.to.channel<T>(channel)[task.to.slot(frame)] =
                __ldcv(task.from.channel<T>(channel) + task.from.slot(frame));
    }
}

__global__ void __launch_bounds__(threads) queue_kernel(const __grid_constant__ Arguments given) {
    if (given.flag != nullptr) {
        __threadfence_system();
        *given.flag = given.value;
        return;
    }
    __shared__ Word words[sizeof(FetchTask) / sizeof(Word)];
    if (threadIdx.x < std::size(words)) {
        words[threadIdx.x] =
            blockIdx.y == 0
                ? reinterpret_cast<const Word*>(&given.first)[threadIdx.x]
                : __ldcv(reinterpret_cast<const Word*>(given.tasks + blockIdx.y) + threadIdx.x);
    }
    __syncthreads();
    const auto& task = *reinterpret_cast<const FetchTask*>(words);
    task.to.type == SampleType::float32 ? fetch<float>(task) : fetch<double>(task);
}

cudaError_t launch_queue_kernel(Arguments given, dim3 blocks, int block_threads,
                                cudaStream_t stream) {
    void* arguments[] = {&given};
    return cudaLaunchKernel(reinterpret_cast<const void*>(queue_kernel), blocks, block_threads,
                            arguments, 0, stream);
}

}  // namespace

void load_queue_kernel() {
    load_kernel(reinterpret_cast<const void*>(queue_kernel));
}

cudaError_t launch_fetch(std::span<const FetchTask> tasks, const FetchTask* on_device,
                         cudaStream_t stream) {
    std::int64_t most = 1;
    for (const FetchTask& task : tasks)
        most = std::max(most, round_up(task.range.size(), 32) * task.to.channels);
    const dim3 blocks{static_cast<unsigned>(
                          std::min(divide_up(most, threads), divide_up(4096, std::ssize(tasks)))),
                      static_cast<unsigned>(tasks.size())};
    return launch_queue_kernel({tasks.front(), on_device, nullptr, 0}, blocks, threads, stream);
}

cudaError_t launch_signal(std::uint32_t* flag, std::uint32_t value, cudaStream_t stream) {
    return launch_queue_kernel({{}, nullptr, flag, value}, 1, 1, stream);
}

}  // namespace sincline::detail::cuda
