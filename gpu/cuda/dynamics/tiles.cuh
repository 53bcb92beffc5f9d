// How a thread block shares an instance: a warp takes a tile of frames, and if there are too few
// tiles, only some of the channels. A pass is a tile for each warp.
#pragma once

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
    __device__ bool lie_together(int first, int count) const {
        return slot(first + count - 1) == slot(first) + count - 1;
    }
};

/// A range, counted in the same way.
struct NearRange {
    int begin, end;

    __device__ NearRange(FrameRange range, Frames origin)
        : begin{cuda::local(range.begin, origin)}, end{cuda::local(range.end, origin)} {}

    __device__ bool has(int first, int count = 1) const {
        return first >= begin && first + count <= end;
    }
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

    /// A warp reads from that frame on, and each lane gets every 32nd.
    template <int Count>
    __device__ void read(int channel, int first, float (&samples)[Count]) const {
        const float* const row = rows.row<float>(data, channel);
        if (heard.has(first, 32 * Count) && rows.lie_together(first, 32 * Count)) {
            const float* const from = row + rows.slot(first) + lane();
#pragma unroll
            for (int i = 0; i < Count; ++i) samples[i] = __ldg(from + 32 * i);
            return;
        }
#pragma unroll
        for (int i = 0; i < Count; ++i) {
            const int frame = first + lane() + 32 * i;
            samples[i] = heard.has(frame) ? __ldg(row + rows.slot(frame)) : 0;
        }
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
        groups = 1;
        group = 0;
        if (!full) {
            groups = warps() / tiles;
            group = warp() / tiles;
        }
        tile = warp() - group * tiles;
    }

    __device__ bool works() const { return group < groups && tile < tiles; }
};

/// Writes what is wanted of so many frames from `origin` on.
template <class Gain>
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
#pragma unroll 1
    for (int tile = share.tile; tile < share.tiles; tile += warps()) {
        const int first = tile * tile_frames;
        const bool plain =
            !wide && wanted.has(first, tile_frames) && out.lie_together(first, tile_frames);
        float gains[thread_frames];
#pragma unroll
        for (int i = 0; i < thread_frames; ++i)
            gains[i] = gain(min(first + lane() + 32 * i, frames - 1));
#pragma unroll 1
        for (int c = share.group; c < outputs; c += share.groups) {
            float samples[thread_frames]{1, 1, 1, 1};
            if (!is_key) input.read(c, first, samples);
#pragma unroll
            for (int i = 0; i < thread_frames; ++i) samples[i] *= gains[i];
            if (plain) {
                float* const to = out.row<float>(data, c) + out.slot(first) + lane();
#pragma unroll
                for (int i = 0; i < thread_frames; ++i) to[32 * i] = samples[i];
                continue;
            }
#pragma unroll
            for (int i = 0; i < thread_frames; ++i) {
                const int frame = first + lane() + 32 * i;
                if (!wanted.has(frame)) continue;
                if (wide) {
                    out.row<double>(data, c)[out.slot(frame)] = samples[i];
                } else {
                    out.row<float>(data, c)[out.slot(frame)] = samples[i];
                }
            }
        }
    }
}

}  // namespace sincline::detail::dynamics
