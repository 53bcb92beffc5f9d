// How a thread block shares an instance: a warp takes a tile of frames, and if there are too few
// tiles, only some of the channels. A pass is a tile for each warp.
#pragma once

#include <cstring>

#include "engine/core/samples.hpp"
#include "gpu/cuda/driver/find_task.cuh"
#include "gpu/cuda/dynamics/launch.hpp"

namespace sincline::detail::dynamics {

inline constexpr int thread_frames = 4, tile_frames = 32 * thread_frames;
inline constexpr int most_warps = 16, most_pass_frames = most_warps * tile_frames;
static_assert(tile_frames <= most_compressor_tile);

__device__ inline int lane() {
    return threadIdx.x % 32;
}
__device__ inline int warp() {
    return threadIdx.x / 32;
}
__device__ inline int warps() {
    return blockDim.x / 32;
}

/// Rows, by frames that are counted from a nearby origin.
struct NearRows {
    std::ptrdiff_t start, stride;
    int offset, mask;

    __device__ NearRows(const Rows& rows, std::int64_t first_row, Frames origin)
        : start{first_row * rows.row_stride + (rows.mask < 0 ? origin - rows.origin : 0)},
          stride{rows.row_stride},
          offset{rows.mask < 0 ? 0 : static_cast<int>((origin - rows.origin) & rows.mask)},
          mask{static_cast<int>(rows.mask)} {}

    template <class T>
    __device__ T* row(void* data, int index) const {
        return static_cast<T*>(data) + start + index * stride;
    }
    __device__ int slot(int frame) const { return (offset + frame) & mask; }
};

/// A range, counted in the same way.
struct NearRange {
    int begin, end;

    __device__ NearRange(FrameRange range, Frames origin)
        : begin{cuda::local(range.begin, origin)}, end{cuda::local(range.end, origin)} {}

    __device__ bool has(int frame) const { return frame >= begin && frame < end; }
};

/// An instance's input from a frame on.
struct Input {
    void* data;
    NearRows rows;
    NearRange heard;

    __device__ Input(const Job& job, std::int64_t instance, Frames origin)
        : data{job.in.data},
          rows{job.in, instance * job.channels, origin},
          heard{job.heard, origin} {}

    __device__ float at(int channel, int frame) const {
        return heard.has(frame) ? __ldg(rows.row<float>(data, channel) + rows.slot(frame)) : 0;
    }

    /// Starts the next pass on its way into the cache, while this one is computed.
    __device__ void prefetch(int channel, int tile_begin) const {
        const int frame = tile_begin + warps() * tile_frames + 32 * lane();
        if (rows.mask < 0 && lane() < thread_frames && heard.has(frame))
            asm volatile("prefetch.global.L2 [%0];" ::"l"(rows.row<float>(data, channel) + frame));
    }
};

/// This warp's share of so many frames: every `groups`th channel from `group` on, in one tile.
struct Share {
    int tiles, tile, group, groups;

    __device__ explicit Share(int frames) : tiles{(frames + tile_frames - 1) / tile_frames} {
        const bool full = tiles >= warps() || tiles == 0;
        groups = full ? 1 : warps() / tiles;
        group = full ? 0 : warp() / tiles;
        tile = warp() - group * tiles;
    }

    __device__ bool works() const { return group < groups && tile < tiles; }
};

/// Writes what is wanted of so many frames from `origin` on. Only a limiter silences what is not
/// valid.
template <bool Silences, class Gain>
__device__ void apply(const Job& job, std::int64_t instance, Frames origin, int frames, Gain gain) {
    const Share share{frames};
    if (!share.works()) return;
    const bool is_key = job.mode == Mode::key, wide = job.out.type == SampleType::float64;
    const int outputs = is_key ? 1 : job.channels;
    const Input input{job, instance, origin};
    const NearRows out{job.out, instance * outputs, origin};
    void* const data = job.out.data;
    NearRange wanted{job.output, origin};
    wanted.end = min(wanted.end, frames);
    for (int tile = share.tile; tile < share.tiles; tile += warps()) {
        const int first = tile * tile_frames + lane();
        float gains[thread_frames];
#pragma unroll
        for (int i = 0; i < thread_frames; ++i)
            gains[i] = wanted.has(first + 32 * i) ? gain(first + 32 * i) : 0;
        for (int c = share.group; c < outputs; c += share.groups) {
            float samples[thread_frames];
#pragma unroll
            for (int i = 0; i < thread_frames; ++i)
                samples[i] = is_key ? 1 : input.at(c, first + 32 * i);
#pragma unroll
            for (int i = 0; i < thread_frames; ++i) {
                const int frame = first + 32 * i;
                const float sample = (Silences ? sanitized(samples[i]) : samples[i]) * gains[i];
                if (!wanted.has(frame)) continue;
                if (wide) {
                    out.row<double>(data, c)[out.slot(frame)] = sample;
                } else {
                    out.row<float>(data, c)[out.slot(frame)] = sample;
                }
            }
        }
    }
}

/// Runs a recurrence over a pass, in shared memory. `Step` has then(), and is called with a value.
/// It is made as one that changes nothing.
template <class Step, class Value>
struct Scan {
    Step totals[most_warps];
    Value before[most_warps + 1];  ///< Each tile, and then after the last.

    /// All threads call it, and get the value after each of their frames. Those frames that count
    /// have a step. `carry` is thread 0's, and is moved to the pass's end.
    template <class Counts, class StepOf, class Result>
    __device__ void run(Counts counts, StepOf step_of, int tiles, Value& carry,
                        Result (&results)[thread_frames]) {
        Step steps[thread_frames];
#pragma unroll
        for (int i = 0; i < thread_frames; ++i) steps[i] = counts(i) ? step_of(i) : Step{};
        Step sum = steps[0];
#pragma unroll
        for (int i = 1; i < thread_frames; ++i) sum = sum.then(steps[i]);
#pragma unroll
        for (int distance = 1; distance < 32; distance *= 2) {
            const Step earlier = from_earlier_lane(sum, distance);
            if (lane() >= distance) sum = earlier.then(sum);
        }
        if (lane() == 31) totals[warp()] = sum;
        sum = from_earlier_lane(sum, 1);
        __syncthreads();
        if (threadIdx.x == 0) {
            before[0] = carry;
#pragma unroll 4
            for (int tile = 0; tile < tiles; ++tile) before[tile + 1] = carry = totals[tile](carry);
        }
        __syncthreads();
        auto value = static_cast<Result>(before[min(warp(), tiles)]);
        if (lane() > 0) value = sum(value);
#pragma unroll
        for (int i = 0; i < thread_frames; ++i) results[i] = value = steps[i](value);
    }

private:
    __device__ static Step from_earlier_lane(Step step, int distance) {
        int words[sizeof(Step) / sizeof(int)];
        memcpy(words, &step, sizeof step);
#pragma unroll
        for (int& word : words) word = __shfl_up_sync(~0U, word, distance);
        memcpy(&step, words, sizeof step);
        return step;
    }
};

}  // namespace sincline::detail::dynamics
