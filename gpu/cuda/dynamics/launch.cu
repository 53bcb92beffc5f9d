#include "gpu/cuda/dynamics/launch.hpp"

#include <algorithm>

#include "engine/device/launch_budget.hpp"
#include "engine/processors/dynamics/gate.hpp"
#include "engine/processors/dynamics/limiter.hpp"
#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/dynamics/tiles.cuh"

namespace sincline::detail::dynamics {
namespace {

using Floats = float;
__device__ float all(float value) {
    return value;
}
__device__ float mul_add(float a, float b, float c) {
    return fmaf(a, b, c);
}
__device__ float larger(float a, float b) {
    return fmaxf(a, b);
}
__device__ double mul_add(double a, double b, double c) {
    return fma(a, b, c);
}
__device__ double larger(double a, double b) {
    return a > b ? a : b;
}
__device__ float smaller(float a, float b) {
    return fminf(a, b);
}
__device__ float magnitude(float x) {
    return fabsf(x);
}
__device__ float with_sign(float size, float sign) {
    return copysignf(size, sign);
}
__device__ float quotient(float a, float b) {
    return __fdividef(a, b);
}
__device__ float log2_of(float x) {
    return __log2f(x);
}
__device__ float exp2_of(float x) {
    return exp2f(x);
}

#define SINCLINE_FORMULA __device__ __forceinline__
#define SINCLINE_UNROLL _Pragma("unroll")
#include "engine/processors/dynamics/formulas-inl.hpp"

using Levels = float[thread_frames];

/// The skeleton of what is scanned. `Rule` turns each thread's levels into gains.
template <class Rule>
struct Scanned {
    alignas(16) float values[most_pass_frames];
    Rule rule;

    /// The largest valid sample of each of this thread's frames, which follow each other.
    __device__ void find_levels(const Job& job, std::int64_t instance, Frames origin,
                                const Share& share, Levels& levels) {
        const Input input{job, instance, origin};
        Levels most{};
        const int first = share.tile * tile_frames, channels = share.works() ? job.channels : 0;
#pragma unroll 2
        for (int c = share.group; c < channels; c += share.groups) {
            input.prefetch(c, first);
#pragma unroll
            for (int i = 0; i < thread_frames; ++i)
                most[i] = fmaxf(most[i], fabsf(sanitized(input.at(c, first + lane() + 32 * i))));
        }
#pragma unroll
        for (int i = 0; i < thread_frames; ++i)
            values[warp() * tile_frames + lane() + 32 * i] = most[i];
        share.groups > 1 ? __syncthreads() : __syncwarp();
        for (float& level : levels) level = 0;
        for (int group = 0; group < share.groups && warp() < share.tiles; ++group) {
            const float4 part =
                reinterpret_cast<const float4*>(values)[group * share.tiles * 32 + threadIdx.x];
            const Levels parts{part.x, part.y, part.z, part.w};
#pragma unroll
            for (int i = 0; i < thread_frames; ++i) levels[i] = fmaxf(levels[i], parts[i]);
        }
    }

    __device__ void run(const Job& job, std::int64_t instance) {
        using State = typename Rule::State;
        const auto first = Rule::settings(job, job.begin);
        Levels levels;
        State state;
        if (job.from != nullptr) {
            state = job.state_before<State>(instance);
        } else {
            find_levels(job, instance, job.begin - 1, Share{1}, levels);
            state = Rule::settled(first, levels[0]);
            __syncthreads();
        }
        const FrameRange all_frames{job.begin - Rule::behind(state), job.output.end};
        const bool steady = job.parameters.data == nullptr;
        for (Frames origin = all_frames.begin & -Frames{tile_frames}; origin < all_frames.end;
             origin += warps() * tile_frames) {
            const NearRange range{all_frames, origin};
            const int frames = min(range.end, warps() * tile_frames);
            const Share share{frames};
            find_levels(job, instance, origin, share, levels);
            const int mine = threadIdx.x * thread_frames;
            const auto counts = [&](int i) { return range.has(mine + i); };
            if (steady) {
                rule.run(levels, counts, [&](int) { return first; }, share.tiles, state);
            } else {
                const auto settings = [&](int i) {
                    return Rule::settings(job,
                                          origin + min(max(mine + i, range.begin), frames - 1));
                };
                rule.run(levels, counts, settings, share.tiles, state);
            }
            reinterpret_cast<float4*>(values)[threadIdx.x] = {levels[0], levels[1], levels[2],
                                                              levels[3]};
            if (const int tile = threadIdx.x + 1; tile <= share.tiles)
                job.checkpoint(origin + tile * tile_frames, instance, rule.state_before(tile));
            if (threadIdx.x == 0 && frames == range.end)
                job.save(job.to, instance, rule.state_at_end(range));
            share.groups > 1 ? __syncthreads() : __syncwarp();
            apply<false>(job, instance, origin, frames, [&](int frame) { return values[frame]; });
            __syncwarp();
        }
    }
};

struct GateRule {
    using State = GateState;
    Scan<Count<std::int32_t>, std::int32_t> hold, open;
    Scan<Count<std::int64_t>, std::int64_t> fade;

    __device__ static GateSettings settings(const Job& job, Frames frame) {
        return GateSettings::at(job, frame);
    }
    __device__ static State settled(const GateSettings& first, float level) {
        return first.settled(level);
    }
    __device__ static int behind(const State&) { return 0; }

    __device__ State state_before(int tile) const {
        return {fade.before[tile], hold.before[tile], open.before[tile]};
    }
    __device__ State state_at_end(NearRange range) const {
        return state_before((range.end + tile_frames - 1) / tile_frames);
    }

    template <class Counts, class Settings>
    __device__ void run(Levels& levels, Counts counts, Settings at, int tiles, State& state) {
        std::int32_t held[thread_frames], opened[thread_frames];
        std::int64_t faded[thread_frames];
        hold.run(
            counts, [&](int i) { return at(i).hold_step(levels[i]); }, tiles, state.hold, held);
        open.run(
            counts, [&](int i) { return at(i).open_step(levels[i], held[i]); }, tiles, state.open,
            opened);
        fade.run(
            counts, [&](int i) { return at(i).fade_step(opened[i]); }, tiles, state.fade, faded);
#pragma unroll
        for (int i = 0; i < thread_frames; ++i) levels[i] = gate_gain(faded[i]);
    }
};

struct CompressorRule {
    using State = CompressorState;
    Scan<Approach, double> release, attack;

    __device__ static CompressorSettings settings(const Job& job, Frames frame) {
        return CompressorSettings::of([&](int p) { return job.parameter(p, frame); }, job.rate);
    }
    __device__ static State settled(const CompressorSettings& first, float level) {
        return {first.reduction(level), first.reduction(level)};
    }
    __device__ static int behind(const State& state) { return static_cast<int>(state.behind); }

    __device__ State state_before(int tile) const {
        return {release.before[tile], attack.before[tile]};
    }
    __device__ State state_at_end(NearRange range) const {
        State state = state_before(range.end / tile_frames);
        state.behind = range.end - max(range.begin, range.end / tile_frames * tile_frames);
        return state;
    }

    template <class Counts, class Settings>
    __device__ void run(Levels& levels, Counts counts, Settings at, int tiles, State& state) {
        release.run(
            counts, [&](int i) { return at(i).release_step(levels[i]); }, tiles, state.released,
            levels);
        attack.run(
            counts, [&](int i) { return at(i).attack_step(levels[i]); }, tiles, state.smoothed,
            levels);
        for (float& level : levels) level = gain_of(level);
    }
};

/// Its steps are few, so one thread takes their recurrence.
struct Limiter {
    static constexpr int most_steps = most_pass_frames / least_segment;
    static constexpr int strip_frames = tile_frames + 2 * peak_reach;

    alignas(16) float strips[most_warps][strip_frames];
    Peaks peaks[most_warps * 32];
    // Each begins with what the state holds.
    float needed[held - 1 + most_steps], released[averaged - 1 + most_steps];
    float knots[spline_knots + most_steps];
    LimiterRelease releases[1 + most_steps];
    double targets[most_steps], shares[most_steps];

    /// For each thread's frames and channels.
    __device__ void find_peaks(const Job& job, std::int64_t instance, Frames origin,
                               const Share& share) {
        const Input input{job, instance, origin - (peak_reach - 1)};
        float* const strip = strips[warp()];
        const int first = share.tile * tile_frames, channels = share.works() ? job.channels : 0;
        Peaks found{0, 0};
        float next[strip_frames / 32];
        const auto fetch = [&](int c) {
            if (c >= channels) return;
            input.prefetch(c, first);
#pragma unroll
            for (int i = 0; i < strip_frames / 32; ++i)
                next[i] = input.at(c, first + lane() + 32 * i);
        };
        fetch(share.group);
        for (int c = share.group; c < channels; c += share.groups) {
#pragma unroll
            for (int i = 0; i < strip_frames / 32; ++i) strip[lane() + 32 * i] = sanitized(next[i]);
            __syncwarp();
            fetch(c + share.groups);
            alignas(16) float samples[thread_frames + 2 * peak_reach];
#pragma unroll
            for (int i = 0; i <= 2 * peak_reach / 4; ++i)
                reinterpret_cast<float4*>(samples)[i] =
                    reinterpret_cast<float4*>(strip)[lane() + i];
            __syncwarp();
#pragma unroll
            for (int i = 0; i < thread_frames; ++i)
                found.add([&](int k) { return samples[peak_reach - 1 + i + k]; });
        }
        peaks[threadIdx.x] = found;
    }

    __device__ float peak_of(int step, int segment, const Share& share) const {
        const int count = segment / thread_frames;
        Peaks most{0, 0};
        for (int group = 0; group < share.groups; ++group) {
            for (int i = 0; i < count; ++i) {
                const Peaks each = peaks[group * share.tiles * 32 + step * count + i];
                most = {fmaxf(most.wave, each.wave), fmaxf(most.edge, each.edge)};
            }
        }
        return most.wave + most.edge;
    }

    __device__ LimiterState state_before(int step) const {
        LimiterState state{releases[step]};
        memcpy(state.needed, needed + step, sizeof state.needed);
        memcpy(state.released, released + step, sizeof state.released);
        memcpy(state.knots, knots + step, sizeof state.knots);
        return state;
    }

    __device__ void start_from(const LimiterState& state) {
        releases[0] = state.release;
        memcpy(needed, state.needed, sizeof state.needed);
        memcpy(released, state.released, sizeof state.released);
        memcpy(knots, state.knots, sizeof state.knots);
    }

    __device__ void run(const Job& job, std::int64_t instance) {
        const int segment = segment_frames(job.rate), shift = __ffs(segment) - 1, s = threadIdx.x;
        const bool fresh = job.from == nullptr;
        if (s == 0) start_from(fresh ? LimiterState{} : job.state_before<LimiterState>(instance));
        for (Frames begin = fresh ? limiter_start(job.begin, segment) : job.begin;;) {
            const Frames first = (begin + segment - 1) & -Frames{segment};
            const int frames = min(cuda::local(job.output.end, first), warps() * tile_frames);
            const int steps = (frames + segment - 1) >> shift;
            const Share share{steps << shift};
            find_peaks(job, instance, first + lead * segment, share);
            __syncthreads();
            if (s < steps) {
                const Frames frame = max(first + s * segment, job.begin);
                needed[held - 1 + s] =
                    needed_reduction(peak_of(s, segment, share), job.parameter(0, frame));
                shares[s] = LimiterRelease::share(job, frame, segment);
            }
            __syncthreads();
            if (s < steps) targets[s] = held_reduction(needed + s);
            __syncthreads();
            if (s == 0) {
                LimiterRelease release = releases[0];
#pragma unroll 8
                for (int i = 0; i < steps; ++i) {
                    released[averaged - 1 + i] = release.step(targets[i], shares[i]);
                    releases[i + 1] = release;
                }
            }
            __syncthreads();
            if (s < steps) knots[spline_knots + s] = knot_of(released + s);
            __syncthreads();
            if (s <= steps && job.checkpoints.data != nullptr)
                job.checkpoint(first + s * segment, instance, state_before(s));
            const Frames end = min(first + frames, job.output.end);
            // From the segment that was begun before.
            const int skipped = segment - static_cast<int>(first - begin);
            apply<true>(job, instance, begin, static_cast<int>(end - begin), [&](int frame) {
                frame += skipped;
                return spline_gain(Spline{knots + (frame >> shift)}, frame & (segment - 1),
                                   segment);
            });
            if (end == job.output.end) {
                if (s == 0) job.save(job.to, instance, state_before(steps));
                return;
            }
            __syncthreads();
            if (s == 0) start_from(state_before(steps));
            begin = end;
        }
    }
};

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
