// A thread block's limiter.
#pragma once

#include "gpu/cuda/dynamics/scan.cuh"

namespace sincline::detail::dynamics {

inline constexpr int most_steps = most_pass_frames / least_segment;

/// Its steps are few, so one thread takes their recurrence.
struct Limiter : LimiterSteps<most_steps> {
    static constexpr int strip_frames = tile_frames + 2 * peak_reach;

    alignas(16) float strips[most_warps][strip_frames];
    Peaks peaks[most_warps * 32];
    ReleaseStep release_steps[most_steps];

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
            input.read(c, first, next);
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
            for (int i = 0; i < thread_frames; ++i) {
                const auto sample = [&](int k) { return samples[peak_reach - 1 + i + k]; };
                found.add(sample(0), Gap::of(sample), sample(1));
            }
        }
        peaks[threadIdx.x] = found;
    }

    __device__ float peak_of(int step, int segment, const Share& share) const {
        const int count = segment / thread_frames;
        Peaks most{0, 0};
#pragma unroll 1
        for (int group = 0; group < share.groups; ++group) {
#pragma unroll 4
            for (int i = 0; i < count; ++i) {
                const Peaks each = peaks[group * share.tiles * 32 + step * count + i];
                most = {fmaxf(most.wave, each.wave), fmaxf(most.edge, each.edge)};
            }
        }
        return most.wave + most.edge;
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
            find_peaks(job, instance, first + lead_steps * segment, share);
            __syncthreads();
            float part = 0;
            if (s < steps) {
                const Frames frame = max(first + s * segment, job.begin);
                part = release_share(job.parameter(1, frame), job.rate, segment);
                needed[held_steps - 1 + s] =
                    needed_reduction(peak_of(s, segment, share), job.parameter(0, frame));
            }
            __syncthreads();
            if (s < steps) release_steps[s] = {part, held_reduction(needed + s)};
            __syncthreads();
            if (s == 0) fold<8>(release_steps, steps, releases);
            __syncthreads();
            if (s < steps) released[averaged_steps - 1 + s] = releases[s + 1].second.value;
            __syncthreads();
            if (s < steps) knots[spline_knots + s] = knot_of(released + s);
            __syncthreads();
            if (s <= steps && job.checkpoints.data != nullptr)
                job.checkpoint(first + s * segment, instance, state_before(s));
            const Frames end = min(first + frames, job.output.end);
            // From the segment that was begun before.
            const int skipped = segment - static_cast<int>(first - begin);
            apply(job, instance, begin, static_cast<int>(end - begin), [&](int frame) {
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

}  // namespace sincline::detail::dynamics
