// Live filters. A block of frames is too short to share out, so a thread takes a channel.
#include "gpu/cuda/driver/find_task.cuh"
#include "gpu/cuda/filter/kernels.hpp"

namespace sincline::detail::cuda {
namespace {

using namespace filter;

/// A thread block takes `side` channels, `side` frames at a time. All of its warps move samples,
/// while one designs the frames' coefficients and one filters.
constexpr int side = live_check_frames, warps = 4;
static_assert(side == 32);

/// As StatefulJob, but smaller and quicker to make, since the host writes thousands for each block.
struct Task {
    Ring in, out, parameters;
    Frames silence, begin;
    FrameRange output;
    const FilterState* from;
    FilterState* to;
    CheckpointRing checkpoints;
    Design design;
    float values[3];
    bool moves;
    std::uint32_t first_tile;
};

struct Shared {
    float samples[side][side + 1];
    FloatSection sections[side];
    FilterState states[side];
};

__device__ FloatSection design_frame(const Task& task, Frames frame) {
    float values[3];
#pragma unroll
    for (int p = 0; p < 3; ++p) {
        const bool moves = task.moves && p < task.design.parameters;
        values[p] = moves ? __ldg(&Rows::of(task.parameters).at<float>(p, frame)) : task.values[p];
    }
    return in_floats(task.design.section({values[0], values[1], values[2]}));
}

/// By whole lines, since a checkpoint crosses the bus.
__device__ void save_states(Shared& shared, FilterState* to, int rows, Integrators state) {
    shared.states[threadIdx.x] = {state, {}, extra_none, {}};
    __syncwarp();
    auto* const words = reinterpret_cast<uint4*>(to);
    for (unsigned i = threadIdx.x; i < rows * sizeof(FilterState) / sizeof(uint4); i += side)
        words[i] = reinterpret_cast<const uint4*>(shared.states)[i];
    __syncwarp();
}

__device__ float heard(const Task& task, int row, Frames frame) {
    return frame >= task.silence ? task.in.channel<float>(row)[task.in.slot(frame)] : 0;
}

__device__ Integrators first_state(const Task& task, int row) {
    if (task.from == nullptr) return settled_on(sanitized(heard(task, row, task.begin - 1)));
    const float4 saved = __ldcv(reinterpret_cast<const float4*>(task.from + row));
    return {saved.x, saved.y, saved.z, saved.w};
}

__global__ void __launch_bounds__(side* warps)
    filter_channels(const __grid_constant__ Task only, TaskList<Task> list) {
    __shared__ Shared shared;
    __shared__ std::uint64_t words[sizeof(Task) / sizeof(std::uint64_t)];
    const Task& found = list.count > 1 ? find_task(list, blockIdx.x) : only;
    if (threadIdx.x < std::size(words))
        words[threadIdx.x] = reinterpret_cast<const std::uint64_t*>(&found)[threadIdx.x];
    __syncthreads();
    const auto& task = *reinterpret_cast<const Task*>(words);

    const int lane = threadIdx.x % side, warp = threadIdx.x / side;
    const int first_row = (blockIdx.x - task.first_tile) * side;
    const int rows = min(side, task.in.channels - first_row);
    Integrators state{};
    if (threadIdx.x < rows) state = first_state(task, first_row + lane);
    for (Frames origin = task.begin & -side; origin < task.output.end; origin += side) {
        const int begin = local(task.begin, origin),
                  end = min(local(task.output.end, origin), side);
        const Frames frame = origin + lane;
        const bool inside = lane >= begin && lane < end;
        float loaded[side / warps];
#pragma unroll
        for (int i = 0; i < side / warps; ++i) {
            const int row = i * warps + warp;
            loaded[i] = inside && row < rows ? heard(task, first_row + row, frame) : 0;
        }
        if (warp == warps - 1 && (task.moves ? inside : origin <= task.begin))
            shared.sections[lane] = design_frame(task, frame);
#pragma unroll
        for (int i = 0; i < side / warps; ++i)
            shared.samples[i * warps + warp][lane] = sanitized(loaded[i]);
        __syncthreads();
        if (warp == 0) {
#pragma unroll 4
            for (int f = begin; f < end; ++f) {
                const FloatSection section = shared.sections[f];
                const float sample = shared.samples[lane][f];
                shared.samples[lane][f] = output_of(section, state, sample);
                state = after_frame(section, state, sample);
            }
            if (end == side) state = finite_or_silent(state);
            auto* const checkpoint =
                reinterpret_cast<FilterState*>(task.checkpoints.at(origin + end));
            if (checkpoint != nullptr && origin + end > task.output.begin)
                save_states(shared, checkpoint + first_row, rows, state);
        }
        __syncthreads();
        if (!inside || frame < task.output.begin) continue;
        for (int row = warp; row < rows; row += warps)
            Rows::of(task.out).store(first_row + row, frame, sanitized(shared.samples[row][lane]));
    }
    if (warp == 0) save_states(shared, task.to + first_row, rows, state);
}

const void* live_kernel() noexcept {
    return reinterpret_cast<const void*>(filter_channels);
}

std::uint32_t tiles_end(std::span<const Task> tasks) noexcept {
    if (tasks.empty()) return 0;
    const Task& last = tasks.back();
    return last.first_tile + static_cast<std::uint32_t>(divide_up(last.in.channels, side));
}

class Live final : public CopiedListKernel<Task> {
public:
    explicit Live(const LiveSetup& setup) : CopiedListKernel{setup} { load_kernel(live_kernel()); }

    void add(const StageIo& io, const StageState& state) noexcept override {
        if (io.output_range.size() == 0) return;
        const Design& design = static_cast<const FilterPlan&>(*state.now.plan).design();
        const auto [begin, from] = StatefulPlan::start_of(io.output_range, state);
        const CheckpointRing checkpoints = state.now.checkpoints->save_all(io.output_range);
        const auto value = [&](int p) {
            return state.steady != nullptr && p < design.parameters ? state.steady[p] : 0;
        };
        keep({io.history,
              io.output,
              state.parameters,
              state.silence,
              begin,
              io.output_range,
              reinterpret_cast<const FilterState*>(from),
              static_cast<FilterState*>(state.now.memory),
              checkpoints,
              design,
              {value(0), value(1), value(2)},
              state.steady == nullptr,
              tiles_end(gathered())});
    }

private:
    cudaError_t launch_jobs(std::span<const Task> tasks, const Task* on_device,
                            cudaStream_t stream) noexcept override {
        Task first = tasks.front();
        TaskList<Task> list{on_device, static_cast<std::uint32_t>(tasks.size()), tiles_end(tasks)};
        void* arguments[] = {&first, &list};
        return cudaLaunchKernel(live_kernel(), list.tiles, side * warps, arguments, 0, stream);
    }
};

}  // namespace

std::unique_ptr<LiveKernel> filter_live(const LiveSetup& setup) {
    return std::make_unique<Live>(setup);
}

}  // namespace sincline::detail::cuda
