// A thread block's gate or compressor.
#pragma once

#include "gpu/cuda/dynamics/scan.cuh"

namespace sincline::detail::dynamics {

using Levels = float[thread_frames];

/// The skeleton of what is scanned. `Rule` turns each thread's levels into gains.
template <class Rule>
struct Scanned {
    alignas(16) float values[most_pass_frames];
    Rule rule;
    typename Rule::Settings first;  ///< Here, since registers are scarce.
    Frames begin;

    /// The largest valid sample of each of this thread's frames, which follow each other.
    __device__ void find_levels(const Job& job, std::int64_t instance, Frames origin,
                                const Share& share, Levels& levels) {
        const Input input{job, instance, origin};
        Levels most{};
        const int first = share.tile * tile_frames, channels = share.works() ? job.channels : 0;
#pragma unroll 2
        for (int c = share.group; c < channels; c += share.groups) {
            input.prefetch(c, first);
            Levels samples;
            input.read(c, first, samples);
#pragma unroll
            for (int i = 0; i < thread_frames; ++i)
                most[i] = fmaxf(most[i], fabsf(sanitized(samples[i])));
        }
#pragma unroll
        for (int i = 0; i < thread_frames; ++i)
            values[warp() * tile_frames + lane() + 32 * i] = most[i];
        share.groups > 1 ? __syncthreads() : __syncwarp();
        for (float& level : levels) level = 0;
#pragma unroll 1
        for (int group = 0; group < share.groups && warp() < share.tiles; ++group) {
            const float4 part =
                reinterpret_cast<const float4*>(values)[group * share.tiles * 32 + threadIdx.x];
            const Levels parts{part.x, part.y, part.z, part.w};
#pragma unroll
            for (int i = 0; i < thread_frames; ++i) levels[i] = fmaxf(levels[i], parts[i]);
        }
    }

    __device__ void start(const Job& job, std::int64_t instance) {
        using State = typename Rule::State;
        const int behind = job.begin & (Rule::alignment - 1);
        Levels levels{};
        if (job.from == nullptr)
            find_levels(job, instance, job.begin - behind - 1, Share{1}, levels);
        if (threadIdx.x == 0) {
            first = Rule::settings(job, job.begin);
            begin = job.begin - rule.start_from(job.from == nullptr
                                                    ? Rule::settled(first, levels[0], behind)
                                                    : job.state_before<State>(instance));
        }
        __syncthreads();
    }

    __device__ void run(const Job& job, std::int64_t instance) {
        start(job, instance);
        for (Frames origin = begin & -Frames{tile_frames}; origin < job.output.end;
             origin += warps() * tile_frames) {
            const NearRange range{{begin, job.output.end}, origin};
            const int frames = min(range.end, warps() * tile_frames);
            const Share share{frames};
            Levels levels;
            find_levels(job, instance, origin, share, levels);
            const int mine = threadIdx.x * thread_frames;
            // Makes step_of(settings, i) of each frame, or a step that changes nothing.
            const auto steps = [&](auto step_of) {
                using Step = decltype(step_of(first, 0));
                std::array<Step, thread_frames> made;
                const auto make = [&](auto settings) {
#pragma unroll
                    for (int i = 0; i < thread_frames; ++i) made[i] = step_of(settings(i), i);
                };
                if (job.parameters.data == nullptr) {
                    make([steady = first](int) { return steady; });
                } else {
                    make([&](int i) {
                        const int frame = min(max(mine + i, range.begin), frames - 1);
                        return Rule::settings(job, origin + frame);
                    });
                }
#pragma unroll
                for (int i = 0; i < thread_frames; ++i)
                    made[i] = range.has(mine + i) ? made[i] : Step{};
                return made;
            };
            rule.run(levels, steps, share.tiles);
            reinterpret_cast<float4*>(values)[threadIdx.x] = {levels[0], levels[1], levels[2],
                                                              levels[3]};
            if (const int tile = threadIdx.x + 1; tile <= share.tiles)
                job.checkpoint(origin + tile * tile_frames, instance, rule.state_before(tile));
            if (threadIdx.x == 0 && frames == range.end)
                job.save(job.to, instance, rule.state_at_end(range));
            share.groups > 1 ? __syncthreads() : __syncwarp();
            apply(job, instance, origin, frames, [&](int frame) { return values[frame]; });
            __syncwarp();
        }
    }
};

struct GateRule {
    using State = GateState;
    using Settings = GateSettings;
    static constexpr int alignment = 1;
    Scan<Count<std::int32_t>, std::int32_t> hold, open;
    Scan<Count<std::int64_t>, std::int64_t> fade;

    __device__ static GateSettings settings(const Job& job, Frames frame) {
        return GateSettings::at(job, frame);
    }
    __device__ static State settled(const GateSettings& first, float level, int) {
        return first.settled(level);
    }

    /// Returns how far behind its frame the state lies.
    __device__ int start_from(const State& state) {
        fade.carry = state.fade;
        hold.carry = state.hold;
        open.carry = state.open;
        return 0;
    }
    __device__ State state_before(int tile) const {
        return {fade.before[tile], hold.before[tile], open.before[tile]};
    }
    __device__ State state_at_end(NearRange range) const {
        return state_before((range.end + tile_frames - 1) / tile_frames);
    }

    template <class Steps>
    __device__ void run(Levels& levels, Steps steps, int tiles) {
        std::int32_t held[thread_frames], opened[thread_frames];
        std::int64_t faded[thread_frames];
        hold.run(steps([&](const Settings& at, int i) { return at.hold_step(levels[i]); }), tiles,
                 held);
        open.run(steps([&](const Settings& at, int i) { return at.open_step(levels[i], held[i]); }),
                 tiles, opened);
        fade.run(steps([&](const Settings& at, int i) { return at.fade_step(opened[i]); }), tiles,
                 faded);
#pragma unroll
        for (int i = 0; i < thread_frames; ++i) levels[i] = gate_gain(faded[i]);
    }
};

struct CompressorRule {
    using State = CompressorState;
    using Settings = CompressorSettings;
    static constexpr int alignment = least_compressor_tile;
    Scan<Approach, double> release, attack;

    __device__ static CompressorSettings settings(const Job& job, Frames frame) {
        return CompressorSettings::of([&](int p) { return job.parameter(p, frame); }, job.rate);
    }
    __device__ static State settled(const CompressorSettings& first, float level, int behind) {
        return {first.reduction(level), first.reduction(level), behind};
    }

    __device__ int start_from(const State& state) {
        release.carry = state.released;
        attack.carry = state.smoothed;
        return static_cast<int>(state.behind);
    }
    __device__ State state_before(int tile) const {
        return {release.before[tile], attack.before[tile]};
    }
    __device__ State state_at_end(NearRange range) const {
        State state = state_before(range.end / tile_frames);
        state.behind = range.end - max(range.begin, range.end / tile_frames * tile_frames);
        return state;
    }

    template <class Steps>
    __device__ void run(Levels& levels, Steps steps, int tiles) {
        release.run(steps([&](const Settings& at, int i) { return at.release_step(levels[i]); }),
                    tiles, levels);
        attack.run(steps([&](const Settings& at, int i) { return at.attack_step(levels[i]); }),
                   tiles, levels);
        for (float& level : levels) level = gain_of(level);
    }
};

}  // namespace sincline::detail::dynamics
