#include "gpu/cuda/convolve/batch/short_clips.hpp"

#include <optional>
#include <vector>

#include "gpu/cuda/convolve/batch/device_lists.hpp"
#include "gpu/cuda/convolve/batch/tiles.hpp"
#include "gpu/cuda/driver/find_task.cuh"

namespace sincline::detail::cuda {
namespace {

using namespace fft4096;

/// Each block transforms the taps again, so longer clips are quicker in waves.
constexpr int most_blocks = 4;

/// A tile is one block of one row. What all rows share has a row stride of 0.
struct ShortTask {
    std::uint32_t first_tile = 0;
    FrameRange blocks;
    ClipSpan in, taps, out;
};

__device__ __forceinline__ void transform(const SpectraTask& task, Cube& cube,
                                          const Twiddles& twiddles, Complex (&bins)[16]) {
    begin_spectrum(task, 0, cube, twiddles, threadIdx.x);
    __syncthreads();
    middle<false>(cube, twiddles, threadIdx.x);
    __syncwarp();
    forward_bins(cube, bins, threadIdx.x);
}

__global__ void __launch_bounds__(threads, 2)
    convolve_short(const __grid_constant__ CarriedTasks<ShortTask> list, std::uint32_t first_tile,
                   const Twiddles* __restrict__ twiddles) {
    __shared__ Cube cube;
    const ShortTask& task = find_task(list, first_tile + blockIdx.x);
    const std::uint32_t index = first_tile + blockIdx.x - task.first_tile;
    const auto count = static_cast<std::uint32_t>(task.blocks.size());
    const Frames block = task.blocks.begin + index % count;
    const auto row_of = [&](ClipSpan span, Frames first) {
        const auto bytes = static_cast<std::ptrdiff_t>(sample_bytes(span.type));
        span.data = static_cast<std::byte*>(span.data) + index / count * span.row_stride * bytes;
        return RowTask{0, size, {first, first + 1}, span};
    };

    Complex gains[16], bins[16];
    transform({row_of(task.taps, 0), 0, true}, cube, *twiddles, gains);
    __syncthreads();
    transform({row_of(task.in, block)}, cube, *twiddles, bins);
#pragma unroll
    for (int k = 0; k < 16; ++k) bins[k] = add_product({0, 0}, bins[k], gains[k]);
    inverse_bins(bins, cube, threadIdx.x);
    __syncwarp();
    middle<true>(cube, *twiddles, threadIdx.x);
    __syncthreads();
    end_output({row_of(task.out, block)}, 0, cube, *twiddles, threadIdx.x);
}

/// Launches the first of the jobs, up to a bound on the list, and says how many that was.
std::size_t launch_some(std::span<const ConvolveJob> jobs, const Twiddles* twiddles,
                        const ClipContext& context, const LaunchBudget& budget) {
    std::vector<ShortTask> tasks;
    std::uint32_t tiles = 0;
    for (const ConvolveJob& job : jobs) {
        if (tasks.size() == 1 << 13 || tiles >= 1 << 30) break;
        ShortTask task{tiles, blocks_of(job.out.frames, size), job.in, job.path(0).taps, job.out};
        if (job.inputs == 1) task.in.row_stride = 0;
        if (job.array->rows == 1) task.taps.row_stride = 0;
        tiles += static_cast<std::uint32_t>(job.outputs * task.blocks.size());
        tasks.push_back(task);
    }
    CarriedTasks<ShortTask> list{{nullptr, 1, tiles}, tasks.front()};
    std::optional<DeviceLists> lists;
    if (tasks.size() > 1) {
        lists.emplace(*context.runtime, context.pinned, bytes_of(tasks), 0, context.stream);
        list = {lists->add(tasks, tiles)};
        lists->upload();
    }
    constexpr std::int64_t work = 3 * 64 * size;  // three transforms
    in_runs_of(budget.items(work), tiles, [&](std::uint32_t first, std::uint32_t count) {
        convolve_short<<<count, threads, 0, native(context.stream)>>>(list, first, twiddles);
    });
    check(cudaGetLastError(), "launching a batch of convolutions");
    return tasks.size();
}

}  // namespace

void load_short_clips_kernel() {
    load_kernel(reinterpret_cast<const void*>(convolve_short));
}

bool is_short_clip(const ConvolveJob& job) noexcept {
    return job.array != nullptr && job.array->location.backend != Backend::cpu &&
           job.path_count() == static_cast<std::size_t>(job.outputs) && job.longest_taps <= size &&
           job.clip_frames + job.longest_taps - 1 <= most_blocks * size;
}

void convolve_short_clips(std::span<const ConvolveJob> jobs, const Twiddles* twiddles,
                          const ClipContext& context, const LaunchBudget& budget) {
    while (!jobs.empty()) jobs = jobs.subspan(launch_some(jobs, twiddles, context, budget));
}

}  // namespace sincline::detail::cuda
