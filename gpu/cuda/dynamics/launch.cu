#include "gpu/cuda/dynamics/launch.hpp"

#include <algorithm>

#include "engine/device/launch_budget.hpp"
#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/dynamics/limiter.cuh"
#include "gpu/cuda/dynamics/scanned.cuh"

namespace sincline::detail::dynamics {
namespace {

__global__ void __launch_bounds__(32 * most_warps, 2)
    run_dynamics(const __grid_constant__ Task only, TaskList<Task> list, std::uint32_t first_tile) {
    constexpr std::size_t bytes =
        std::max({sizeof(Limiter), sizeof(Scanned<GateRule>), sizeof(Scanned<CompressorRule>)});
    __shared__ __align__(16) std::byte memory[bytes];
    __shared__ __align__(16) int words[sizeof(Task) / sizeof(int)];
    const std::uint32_t tile = first_tile + blockIdx.x;
    const Task& found = list.count == 1 ? only : cuda::find_task(list, tile);
    for (unsigned i = threadIdx.x; i < std::size(words); i += blockDim.x)
        words[i] = reinterpret_cast<const int*>(&found)[i];
    __syncthreads();
    const Task& task = *reinterpret_cast<const Task*>(words);
    const std::int64_t instance = tile - task.first_tile;
    if (task.mode == Mode::limiter) {
        reinterpret_cast<Limiter*>(memory)->run(task, instance);
    } else if (task.mode == Mode::compressor) {
        reinterpret_cast<Scanned<CompressorRule>*>(memory)->run(task, instance);
    } else {
        reinterpret_cast<Scanned<GateRule>*>(memory)->run(task, instance);
    }
}

/// In pairs, so that a pass is whole segments. The number changes no bit.
int warps_for(std::span<const Task> tasks) noexcept {
    std::int64_t most = 1;
    for (const Task& task : tasks) {
        const Frames tiles = divide_up(task.output.end - task.begin, tile_frames);
        most = std::max(most, tiles * divide_up(task.channels, 2));
    }
    return static_cast<int>(std::min<std::int64_t>(round_up(most, 2), most_warps));
}

}  // namespace

void load_kernel() {
    cuda::load_kernel(reinterpret_cast<const void*>(run_dynamics));
}

cudaError_t launch(std::span<const Task> tasks, const Task* on_device, std::int64_t most,
                   cudaStream_t stream) noexcept {
    Task only = tasks.front();
    TaskList<Task> list{on_device, static_cast<std::uint32_t>(tasks.size()),
                        static_cast<std::uint32_t>(instances_in(tasks))};
    const int threads = 32 * warps_for(tasks);
    cudaError_t error = cudaSuccess;
    in_runs_of(most, list.tiles, [&](std::uint32_t first, std::uint32_t count) {
        void* arguments[] = {&only, &list, &first};
        if (error != cudaSuccess) return;
        error = cudaLaunchKernel(reinterpret_cast<const void*>(run_dynamics), count, threads,
                                 arguments, 0, stream);
    });
    return error;
}

}  // namespace sincline::detail::dynamics
