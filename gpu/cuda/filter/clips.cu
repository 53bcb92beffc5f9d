// Filters clips by the scan of scan.h.
#include "engine/device/pinned_pool.hpp"
#include "engine/device/temporary.hpp"
#include "gpu/cuda/driver/find_task.cuh"
#include "gpu/cuda/filter/kernels.hpp"

namespace sincline::detail::cuda {
namespace {

using namespace filter;

constexpr int lanes = 32, block_warps = 4, tile_frames = 1 << scan_tile_bits;

struct ClipTask {
    ScanFilter filter;
    ScanSpan span;
    ClipSpan in, out;
    std::uint32_t rows;
    bool fresh;
    std::byte* state;
    std::ptrdiff_t state_stride;
    Integrators* scratch;
};

/// A task's place among the warps of a pass.
struct TaskStart {
    std::uint32_t first_tile;
};

struct PassLaunch {
    ScanPass pass;
    const ClipTask* tasks;
    TaskList<TaskStart> starts;
    std::uint32_t first_warp, end_warp;
};

/// A thread's unit. A warp's threads are of one task, but may be of several rows.
struct Unit {
    __device__ Unit(const PassLaunch& launch, std::uint32_t warp) {
        const TaskStart& start = find_task(launch.starts, warp);
        task = launch.tasks + (&start - launch.starts.tasks);
        span = task->span;
        const auto count = static_cast<std::uint32_t>(launch.pass.row_threads(span));
        const std::uint32_t thread = (warp - start.first_tile) * lanes + threadIdx.x % lanes;
        row = thread / count;
        index = thread % count;
        exists = row < task->rows;
        scratch = task->scratch + row * scratch_before(span, scan_levels - 1);
    }

    const ClipTask* task;
    ScanSpan span;
    std::uint32_t row, index;
    bool exists;
    Integrators* scratch;
};

__device__ std::uint32_t warp_of(const PassLaunch& launch) {
    return launch.first_warp + blockIdx.x * block_warps + threadIdx.x / lanes;
}

__global__ void __launch_bounds__(lanes* block_warps)
    scan_units(const __grid_constant__ PassLaunch launch) {
    if (warp_of(launch) >= launch.end_warp) return;
    const Unit unit{launch, warp_of(launch)};
    if (!unit.exists) return;
    const auto [level, down, upper_levels] = launch.pass;
    if (upper_levels) return scan_upper_levels(unit.scratch, unit.span, level, &unit.task->filter);
    scan_unit(unit.scratch, unit.span, level, unit.index, down,
              unit.task->filter.decays[level - 1]);
}

/// Where a tile's frame 0 would lie, and which of its frames do.
struct alignas(16) TileMemory {
    float* origin;
    int begin, end;

    __device__ static TileMemory of(const ClipSpan& audio, std::uint32_t row, Frames origin,
                                    int begin, int end) {
        return {audio.at<float>(row, origin), max(local(audio.frames.begin, origin), begin),
                min(local(audio.frames.end, origin), end)};
    }
    [[nodiscard]] __device__ bool has(int frame) const { return frame >= begin && frame < end; }
};

/// A thread goes along its tile, but memory is quick only where a warp's threads are side by side.
/// So they go by way of a square of samples, which they fill by rows and read by columns. Output
/// takes two in turn, so that it can be written by whole lines of memory wherever those begin.
template <bool down>
struct WarpMemory {
    static constexpr int columns = down ? 2 * lanes : lanes;

    float samples[lanes][columns + 1];
    TileMemory in[lanes], out[lanes];
};

/// The frames by which a line of memory begins before this one.
__device__ int into_line(const float* sample) {
    return reinterpret_cast<std::uintptr_t>(sample) / sizeof(float) % lanes;
}

/// If `whole`, the warp's tiles follow each other in memory, and have all of their frames.
template <bool down, bool whole>
__device__ Integrators run_tiles(WarpMemory<down>& shared, const FloatSection& section,
                                 Integrators state, int begin, int end) {
    constexpr int mask = WarpMemory<down>::columns - 1;
    const int lane = threadIdx.x % lanes;
    const float* const in = shared.in[0].origin;
    float* const out = shared.out[0].origin;
    float loaded[lanes];
    const auto load = [&](int frame) {
#pragma unroll
        for (int tile = 0; tile < lanes; ++tile) {
            if constexpr (whole) {
                loaded[tile] = __ldg(in + frame + tile * tile_frames);
            } else {
                const TileMemory from = shared.in[tile];
                loaded[tile] = from.has(frame) ? __ldg(from.origin + frame) : 0;
            }
        }
    };
    [[maybe_unused]] const auto store = [&](int square) {
        if constexpr (whole) {
            const int frame = square + lane - into_line(out);
            if (frame < 0 || frame >= tile_frames) return;
#pragma unroll
            for (int tile = 0; tile < lanes; ++tile)
                __stcg(out + frame + tile * tile_frames, shared.samples[tile][frame & mask]);
        } else {
#pragma unroll 16
            for (int tile = 0; tile < lanes; ++tile) {
                const TileMemory to = shared.out[tile];
                const int frame = square + lane - into_line(to.origin);
                const float result = shared.samples[tile][frame & mask];
                if (to.has(frame)) __stcg(to.origin + frame, result);
            }
        }
    };
    // A short job's tiles are mostly empty.
    int first = 0, last = tile_frames;
    while (!whole && last > lanes && __all_sync(~0U, end <= last - lanes)) last -= lanes;
    while (!whole && first < last - lanes && __all_sync(~0U, begin >= min(first + lanes, end)))
        first += lanes;
    load(first + lane);
#pragma unroll 1
    for (; first < last; first += lanes) {
        __syncwarp();
#pragma unroll
        for (int tile = 0; tile < lanes; ++tile)
            shared.samples[tile][(first & mask) + lane] = loaded[tile];
        __syncwarp();
        if (first + lanes < last) load(first + lanes + lane);
        float* const samples = shared.samples[lane] + (first & mask);
#pragma unroll
        for (int f = 0; f < lanes; ++f) {
            const float sample = samples[f];
            if constexpr (down) samples[f] = output_of(section, state, sample);
            const Integrators next = after_tile_frame(section, state, sample);
            if (whole || (first + f >= begin && first + f < end)) state = next;
        }
        __syncwarp();
        if constexpr (down) store(first);
    }
    if constexpr (down) store(last);
    return state;
}

template <bool down>
__global__ void __launch_bounds__(lanes* block_warps, 4)
    scan_tiles(const __grid_constant__ PassLaunch launch) {
    __shared__ WarpMemory<down> memories[block_warps];
    if (warp_of(launch) >= launch.end_warp) return;
    WarpMemory<down>& shared = memories[threadIdx.x / lanes];
    const Unit unit{launch, warp_of(launch)};
    const ClipTask& task = *unit.task;
    const ScanSpan frames = tile_of_span(unit.span, unit.index);
    const Frames origin = frames.begin & -tile_frames;
    const int begin = frames.begin - origin, end = unit.exists ? frames.end - origin : 0;
    const TileMemory in = TileMemory::of(task.in, unit.row, origin, begin, end),
                     out = TileMemory::of(task.out, unit.row, origin, begin, end);
    shared.in[threadIdx.x % lanes] = in;
    shared.out[threadIdx.x % lanes] = out;
    __syncwarp();
    // A row's last tile is never whole, so whole ones are of one row.
    const auto is_whole = [](TileMemory tile) { return tile.end - tile.begin == tile_frames; };
    const bool whole = __all_sync(~0U, is_whole(in) && (!down || is_whole(out)));

    auto* const saved = reinterpret_cast<ScanState*>(
        task.state != nullptr ? task.state + unit.row * task.state_stride : nullptr);
    Integrators state{};
    if (unit.exists) {
        const float before =
            !down && unit.index == 0
                ? Rows::of(task.in).heard(unit.row, frames.begin - 1, task.in.frames)
                : 0;
        state = begin_tile(unit.scratch, unit.span, unit.index, down, task.fresh ? nullptr : saved,
                           before);
    }
    const FloatSection section = task.filter.section;
    state = whole ? run_tiles<down, true>(shared, section, state, begin, end)
                  : run_tiles<down, false>(shared, section, state, begin, end);
    if (unit.exists) end_tile(unit.scratch, unit.span, unit.index, down, saved, state);
}

const void* kernel_for(ScanPass pass) noexcept {
    return reinterpret_cast<const void*>(pass.level > 0 ? scan_units
                                         : pass.down    ? scan_tiles<true>
                                                        : scan_tiles<false>);
}

class Clips final : public StageKernel {
public:
    explicit Clips(const BatchSetup& setup)
        : runtime_{setup.runtime}, context_{setup.context}, pinned_{runtime_} {
        for (const ScanPass pass : {ScanPass{0, false}, ScanPass{0, true}, ScanPass{1}})
            load_kernel(kernel_for(pass));
    }

    void run(std::span<const StageJob> jobs, const ClipContext& where) override;

private:
    void launch(PassLaunch given, cudaStream_t stream) const;

    Runtime& runtime_;
    std::shared_ptr<Context> context_;
    PinnedPool pinned_;
};

void Clips::run(std::span<const StageJob> jobs, const ClipContext& where) {
    const auto scope = enter(*context_);
    const std::vector<ScanPass> passes = scan_passes(jobs);
    const auto count = static_cast<std::uint32_t>(jobs.size());
    // The tasks, then each pass's starts, and then scratch memory.
    const std::size_t tasks_bytes = count * sizeof(ClipTask);
    const std::size_t listed =
        round_up(tasks_bytes + passes.size() * count * sizeof(TaskStart), 256);
    std::size_t bytes = listed;
    for (const StageJob& job : jobs) bytes += scratch_of(job) * sizeof(Integrators);
    const PinnedPool::Lease staged = pinned_.lease(listed);
    const Temporary memory{runtime_, bytes, where.stream};

    auto* task = reinterpret_cast<ClipTask*>(staged.data());
    auto* scratch = reinterpret_cast<Integrators*>(memory.data() + listed);
    for (const StageJob& job : jobs) {
        *task++ = {static_cast<const FilterPlan&>(StatefulPlan::of(job)).scan(),
                   scan_span_of(job),
                   job.in,
                   job.out,
                   static_cast<std::uint32_t>(job.instances),
                   job.fresh,
                   job.state,
                   static_cast<std::ptrdiff_t>(job.stage->state_stride()),
                   scratch};
        scratch += scratch_of(job);
    }
    auto* start = reinterpret_cast<TaskStart*>(task);
    std::vector<PassLaunch> launches;
    for (const ScanPass pass : passes) {
        std::uint32_t warps = 0;
        for (const StageJob& job : jobs) {
            *start++ = {warps};
            warps += divide_up(job.instances * pass.row_threads(scan_span_of(job)), lanes);
        }
        const auto* const starts = reinterpret_cast<const TaskStart*>(memory.data() + tasks_bytes);
        launches.push_back({pass,
                            reinterpret_cast<const ClipTask*>(memory.data()),
                            {starts + launches.size() * count, count, warps}});
    }
    staged.upload(memory.data(), listed, where.stream);
    for (const PassLaunch& each : launches) launch(each, native(where.stream));
}

void Clips::launch(PassLaunch given, cudaStream_t stream) const {
    in_runs_of(context_->budget().items(lanes * scan_thread_work), given.starts.tiles,
               [&](std::uint32_t first, std::uint32_t warps) {
                   given.first_warp = first;
                   given.end_warp = first + warps;
                   void* arguments[] = {&given};
                   check(cudaLaunchKernel(kernel_for(given.pass), divide_up(warps, block_warps),
                                          lanes * block_warps, arguments, 0, stream),
                         "launching a batch of filters");
               });
}

}  // namespace

std::unique_ptr<BatchKernel> filter_clips(const BatchSetup& setup) {
    return std::make_unique<Clips>(setup);
}

}  // namespace sincline::detail::cuda
