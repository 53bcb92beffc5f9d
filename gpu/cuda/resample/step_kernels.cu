// The two ways to run a step: a launch of its own, or a kernel that is already waiting.
#include <algorithm>
#include <bit>
#include <cstring>

#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/resample/live_tile.cuh"
#include "gpu/cuda/resample/step.hpp"

namespace sincline::detail::cuda {
namespace {

constexpr int threads = 512;
constexpr std::uint32_t most_resident_blocks = 32;
constexpr std::uint64_t resident_idle_ns = 30'000'000;
constexpr std::uint64_t no_more_commands = ~std::uint64_t{0};
constexpr std::uint32_t job_words = sizeof(ResampleJob) / sizeof(std::uint64_t);

struct Shared {
    std::uint64_t job[job_words];
    std::uint64_t command;
    ResampleShared resample;
};

template <class T>
__device__ volatile T& uncached(T& value) {
    return value;
}

__device__ const std::uint64_t* words(const ResampleJob* jobs) {
    return reinterpret_cast<const std::uint64_t*>(jobs);
}

__device__ Command decode(std::uint64_t word) {
    Command command;
    memcpy(&command, &word, sizeof word);
    return command;
}

__device__ std::uint64_t nanoseconds() {
    std::uint64_t now = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

/// Runs this block's share of the tiles, and makes its results visible to the host.
/// `load(i)` gives word i of the list of jobs.
template <class Load>
__device__ void run_tiles(Command command, std::uint32_t blocks, Shared& shared, Load load) {
    const auto tiles = static_cast<std::uint32_t>(command.tiles);
    for (std::uint64_t i = blockIdx.x; i < std::uint64_t{tiles} * command.jobs; i += blocks) {
        const auto index = static_cast<std::uint32_t>(i / tiles);
        const auto tile = static_cast<std::uint32_t>(i % tiles);
        if (threadIdx.x < job_words)
            shared.job[threadIdx.x] = load(index * job_words + threadIdx.x);
        __syncthreads();
        const auto& job = *reinterpret_cast<const ResampleJob*>(shared.job);
        const ResampleTiling tiling{job};
        if (tile < tiling.tiles && job.io.history.type == SampleType::float32) {
            ResampleTile<float>{job, tiling, tile, shared.resample}.run();
        } else if (tile < tiling.tiles) {
            ResampleTile<double>{job, tiling, tile, shared.resample}.run();
        }
        __syncthreads();
    }
    // The barrier before it makes one thread's fence cover the whole block's writes.
    if (threadIdx.x == 0) __threadfence_system();
}

struct Step {
    Channel channel;
    Command command;
    std::uint32_t first_job;
    ResampleJob only_job;  // a lone job rides along, which saves a trip over the bus
};

__global__ void __launch_bounds__(threads, 2) step_kernel(const __grid_constant__ Step step) {
    __shared__ Shared shared;
    const Channel& channel = step.channel;
    run_tiles(step.command, gridDim.x, shared, [&](std::uint32_t word) {
        if (step.command.jobs == 1) return words(&step.only_job)[word];
        return std::uint64_t{uncached(words(channel.mailbox->jobs + step.first_job)[word])};
    });
    if (threadIdx.x != 0) return;
    if (gridDim.x > 1) {
        // It wraps to 0 with the last block.
        if (atomicInc(&channel.workspace->finished_blocks, gridDim.x - 1) != gridDim.x - 1) return;
        __threadfence_system();
    }
    uncached(channel.mailbox->done) = step.command.sequence;
}

/// One thread polls, and the block shares its answer.
template <class Poll>
__device__ std::uint64_t next_command(Shared& shared, Poll poll) {
    __syncthreads();
    if (threadIdx.x == 0) {
        shared.command = poll();
        __threadfence();
    }
    __syncthreads();
    return shared.command;
}

/// Only the first block talks to the host, so only it decides when the kernel ends.
__device__ void lead(const Channel& channel, Command last, Shared& shared) {
    Mailbox& mailbox = *channel.mailbox;
    Workspace& workspace = *channel.workspace;
    const auto poll_host = [&] {
        for (const std::uint64_t start = nanoseconds(); nanoseconds() - start < resident_idle_ns;) {
            const std::uint64_t word = uncached(mailbox.command);
            if (decode(word).instance != last.instance) break;
            if (decode(word).sequence != last.sequence) return word;
        }
        return no_more_commands;
    };
    const auto from_host = [&](std::uint32_t i) { return uncached(words(mailbox.jobs)[i]); };
    const auto from_device = [&](std::uint32_t i) { return uncached(words(workspace.jobs)[i]); };

    for (std::uint64_t word = 0; (word = next_command(shared, poll_host)) != no_more_commands;) {
        last = decode(word);
        if (last.jobs == 1 && last.tiles == 1) {
            run_tiles(last, 1, shared, from_host);
        } else {
            for (std::uint32_t i = threadIdx.x; i < last.jobs * job_words; i += threads) {
                reinterpret_cast<std::uint64_t*>(workspace.jobs)[i] = from_host(i);
            }
            __syncthreads();
            if (threadIdx.x == 0) {
                __threadfence();
                uncached(workspace.command) = word;
            }
            run_tiles(last, gridDim.x, shared, from_device);
            if (threadIdx.x == 0) {
                while (uncached(workspace.finished_blocks) != gridDim.x - 1) continue;
                uncached(workspace.finished_blocks) = 0;
                __threadfence_system();
            }
        }
        if (threadIdx.x == 0) uncached(mailbox.done) = last.sequence;
    }
    if (threadIdx.x != 0) return;
    uncached(workspace.command) = no_more_commands;
    __threadfence_system();
    uncached(mailbox.ended) = last.instance;
}

__device__ void follow(Workspace& workspace, Shared& shared) {
    std::uint64_t word = 0;
    const auto poll_leader = [&] {
        while (uncached(workspace.command) == word) __nanosleep(100);
        return uncached(workspace.command);
    };
    while ((word = next_command(shared, poll_leader)) != no_more_commands) {
        run_tiles(decode(word), gridDim.x, shared,
                  [&](std::uint32_t i) { return uncached(words(workspace.jobs)[i]); });
        if (threadIdx.x == 0) atomicAdd(&workspace.finished_blocks, 1);
    }
}

__global__ void __launch_bounds__(threads, 1) resident_kernel(Channel channel, Command last) {
    __shared__ Shared shared;
    blockIdx.x == 0 ? lead(channel, last, shared) : follow(*channel.workspace, shared);
}

}  // namespace

void load_step_kernels() {
    load_kernel(reinterpret_cast<const void*>(step_kernel));
    load_kernel(reinterpret_cast<const void*>(resident_kernel));
}

cudaError_t launch_step(const Channel& channel, Command command, std::uint32_t first_job,
                        const ResampleJob* host_jobs) {
    Step step{channel, command, first_job, host_jobs[first_job]};
    void* arguments[] = {&step};
    const std::uint64_t blocks =
        std::clamp(std::uint64_t{command.tiles} * command.jobs, std::uint64_t{1},
                   std::uint64_t{channel.multiprocessors} * 16);
    return cudaLaunchKernel(reinterpret_cast<const void*>(step_kernel),
                            static_cast<unsigned>(blocks), threads, arguments, 0, channel.stream);
}

cudaError_t launch_resident(const Channel& channel, Command last) {
    const cudaError_t cleared =
        cudaMemsetAsync(&channel.workspace->command, 0, sizeof(std::uint64_t), channel.stream);
    if (cleared != cudaSuccess) return cleared;
    Channel copy = channel;
    void* arguments[] = {&copy, &last};
    // Few enough that they all fit at once, and leave most of the device to others.
    const std::uint32_t blocks = std::clamp(channel.multiprocessors / 4, 1U, most_resident_blocks);
    return cudaLaunchKernel(reinterpret_cast<const void*>(resident_kernel), blocks, threads,
                            arguments, 0, channel.stream);
}

}  // namespace sincline::detail::cuda
