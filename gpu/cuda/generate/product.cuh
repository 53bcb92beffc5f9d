// A thread block's product of a matrix with the values of a few voices.
#pragma once

#include <cuda_fp16.h>

#include "gpu/cuda/generate/layout.hpp"

namespace sincline::detail::cuda::wavenet {

/// What follows from this is not computed before the loop of steps, where it would spill.
template <class Integer>
__device__ __forceinline__ Integer opaque(Integer value) {
    asm volatile("" : "+r"(value));
    return value;
}

__device__ __forceinline__ int thread() {
    return static_cast<int>(opaque(threadIdx.x) % threads);
}

__device__ __forceinline__ int lane() {
    return thread() % 32;
}

__device__ __forceinline__ int warp() {
    return thread() / 32;
}

__device__ __forceinline__ float4 operator+(float4 a, float4 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
}

__device__ __forceinline__ void put(std::byte* row, int channel, float value, float) {
    reinterpret_cast<float*>(row)[channel] = value;
}

__device__ __forceinline__ void put(std::byte* row, int channel, float value, __half) {
#if __CUDA_ARCH__ >= 800 && CUDART_VERSION >= 12010
    asm("cvt.rn.satfinite.f16.f32 %0, %1;"
        : "=h"(reinterpret_cast<std::uint16_t*>(row)[channel])
        : "f"(value));
#else
    constexpr float largest = 65'504;
    reinterpret_cast<__half*>(row)[channel] =
        __float2half_rn(fabsf(value) > largest ? copysignf(largest, value) : value);
#endif
}

__device__ __forceinline__ void multiply(float4& sum, uint4 a, unsigned b0, unsigned b1) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
#else
    for (const uint3 half : {uint3{a.x, a.y, b0}, uint3{a.z, a.w, b1}}) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
            " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
            : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
            : "r"(half.x), "r"(half.y), "r"(half.z));
    }
#endif
}

/// A row for each voice.
struct Values {
    const std::byte* data;
    int row_bytes;
    int voices;

    /// Where a lane begins. Tensor cores give it one voice; for floats it goes through them all.
    template <class T>
    [[nodiscard]] __device__ Values of_lane(int index) const {
        const int voice = sizeof(T) == sizeof(float) ? 0 : index / 4;
        return {data + (voice * row_bytes + index % 4 * 16), row_bytes, voices};
    }
    [[nodiscard]] __device__ Values after(int bytes) const {
        return {data + bytes, row_bytes, voices};
    }
};

/// A lane's share of one tile of weights.
template <class T>
struct Tile {
    static constexpr int bytes = tile_outputs * tile_inputs * sizeof(T);
    static constexpr int fragments = bytes / 32 / sizeof(uint4);

    uint4 words[fragments];

    __device__ __forceinline__ void load(const std::byte* tile) {
#pragma unroll
        for (int i = 0; i < fragments; ++i) words[i] = reinterpret_cast<const uint4*>(tile)[32 * i];
    }

    /// Each 16 bytes of a voice's values meet two fragments, in a short chain of their own.
    __device__ __forceinline__ float4 times(Values values) const {
        if constexpr (sizeof(T) == sizeof(float)) {
            return times_floats(values);
        } else {
            float4 parts[2] = {};
#pragma unroll
            for (int i = 0; i < 2; ++i) {
                const uint4 b = *reinterpret_cast<const uint4*>(values.data + 64 * i);
                multiply(parts[i], words[2 * i], b.x, b.y);
                multiply(parts[i], words[2 * i + 1], b.z, b.w);
            }
            return parts[0] + parts[1];
        }
    }

private:
    /// Splitting floats for the tensor cores takes longer than a few voices do this way.
    __device__ __forceinline__ float4 times_floats(Values values) const {
        const int first_own = lane() % 4 * 2;
        float4 sums{};
        int voice = 0;
#pragma unroll 1
        do {
            float upper[2] = {}, lower[2] = {};
#pragma unroll
            for (int i = 0; i < fragments / 2; ++i) {
                const float4 b = *reinterpret_cast<const float4*>(values.data + 64 * i);
                const auto add = [&](int chain, uint4 a, float first, float second) {
                    upper[chain] = fmaf(__uint_as_float(a.z), second,
                                        fmaf(__uint_as_float(a.x), first, upper[chain]));
                    lower[chain] = fmaf(__uint_as_float(a.w), second,
                                        fmaf(__uint_as_float(a.y), first, lower[chain]));
                };
                add(0, words[2 * i], b.x, b.y);
                add(1, words[2 * i + 1], b.z, b.w);
            }
            float2 sum{upper[0] + upper[1], lower[0] + lower[1]};
#pragma unroll
            for (int apart = 1; apart < 4; apart *= 2)
                sum = {sum.x + __shfl_xor_sync(~0U, sum.x, apart),
                       sum.y + __shfl_xor_sync(~0U, sum.y, apart)};
            if (voice == first_own) sums = {sum.x, sums.y, sum.y, sums.w};
            if (voice == first_own + 1) sums = {sums.x, sum.x, sums.z, sum.y};
            values.data += values.row_bytes;
        } while (++voice < values.voices);
        return sums;
    }
};

/// The weights of a block. Those at the start are also in its shared memory.
struct Weights {
    const std::byte* all;
    const std::byte* resident;
    std::size_t resident_bytes;

    [[nodiscard]] __device__ const std::byte* at(std::size_t offset, int bytes) const {
        return (offset + bytes <= resident_bytes ? resident : all) + offset;
    }
};

struct Matrix {
    std::size_t offset;
    int outputs, inputs;
    /// Products that take turns start at different warps, so that one loads while the other works.
    int first_warp = 0;
};

/// A whole row of tiles in registers, for a product whose size is known.
template <class T, int Inputs>
struct HeldRow {
    Tile<T> tiles[Inputs / tile_inputs];

    __device__ __forceinline__ void load(const Weights& weights, std::size_t offset, int row) {
        constexpr int bytes = Inputs / tile_inputs * Tile<T>::bytes;
        const std::byte* from = weights.at(offset + row * bytes, bytes) + lane() * 16;
#pragma unroll
        for (int i = 0; i < Inputs / tile_inputs; ++i) tiles[i].load(from + i * Tile<T>::bytes);
    }

    /// In the order of product(), so the bits are the same.
    __device__ __forceinline__ void add_to(float4& sums, Values own) const {
#pragma unroll
        for (int i = 0; i < Inputs / tile_inputs; ++i)
            sums = sums + tiles[i].times(own.after(i * tile_inputs * sizeof(T)));
    }
};

/// Each warp takes rows of tiles. For each row and pack of voices, start(row, pack) gives the
/// lane's first sums, and finish(row, pack, sums) gets them back. They are of outputs lane / 4 and
/// 8 later, and each of voices 2 * (lane % 4) and the next.
///
/// Every thread calls ready() before values(row) is read. The first `Ahead` tiles are on their
/// way by then.
template <class T, int Packs, int Ahead = 2, class Start, class Ready, class ValuesOf, class Finish>
__device__ __forceinline__ void product(const Weights& weights, Matrix matrix, Start start,
                                        Ready ready, ValuesOf values, Finish finish) {
    constexpr int tile_bytes = Tile<T>::bytes, step = tile_inputs * sizeof(T);
    const int rows = matrix.outputs / static_cast<unsigned>(tile_outputs);
    const int tiles = matrix.inputs / static_cast<unsigned>(tile_inputs);
    const int self = thread(), own_lane = self % 32;
    int row = (self / 32 - matrix.first_warp) & (warps - 1);
    // Left unset, they would count as live from the last step on, and fill the registers.
    Tile<T> held[Ahead] = {};
    float4 sums[Packs] = {};
    const std::byte* from = nullptr;
    Values in{};
    const auto begin = [&] {
        const int row_bytes = tiles * tile_bytes;
        from =
            weights.at(matrix.offset + std::size_t{1} * row * row_bytes, row_bytes) + own_lane * 16;
#pragma unroll
        for (int i = 0; i < Ahead; ++i) {
            if (i == 0 || i < tiles) held[i].load(from + i * tile_bytes);
        }
        in = values(row).template of_lane<T>(own_lane);
#pragma unroll
        for (int pack = 0; pack < Packs; ++pack) sums[pack] = start(row, pack);
    };
    const auto use = [&](Tile<T>& tile, int index) {
#pragma unroll
        for (int pack = 0; pack < Packs; ++pack)
            sums[pack] =
                sums[pack] + tile.times(in.after(pack * pack_voices * in.row_bytes + index * step));
        if (index + Ahead < tiles) tile.load(from + (index + Ahead) * tile_bytes);
    };
    if (row < rows) begin();
    ready();
    while (row < rows) {
        int index = 0;
#pragma unroll 1
        do {
#pragma unroll
            for (int i = 0; i < Ahead; ++i) {
                if (i == 0 || index + i < tiles) use(held[i], index + i);
            }
        } while ((index += Ahead) < tiles);
#pragma unroll
        for (int pack = 0; pack < Packs; ++pack) finish(row, pack, sums[pack]);
        row += warps;
        if (row < rows) begin();
    }
}

}  // namespace sincline::detail::cuda::wavenet
