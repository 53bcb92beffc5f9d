// The two ways to multiply a band of taps by a tile's periods. In each, lane 4r + t of a warp ends
// with phases 2r and 2r + 1 of columns 2t and 2t + 1, for each set of eight columns.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>

#include "gpu/cuda/resample/clips/tiling.hpp"

namespace sincline::detail::cuda {

/// Which of eight periods a column stands for. Columns 2t and 2t + 1 lie `spread` apart.
__device__ inline int period_of(int column, int spread) {
    const int pair = column / 2;
    return (pair & -spread) * 2 + (pair & (spread - 1)) + column % 2 * spread;
}

/// Eight taps of a table: four neighbours from each of phases 2r and 2r + 1.
struct TapQuads {
    double taps[2][4];
};

/// Ordinary multiply-adds, for double and for cards without the tensor instruction.
template <class T>
struct PlainProducts {
    using Sample = T;
    static constexpr int lanes = 16 / sizeof(T);
    static constexpr int vectors = Tiling::chunk_taps / lanes;
    struct alignas(16) Vector {
        T at[lanes];
    };

    template <class Visit>
    __device__ static void with_depth(int depth, Visit visit) {
        if (depth == 4) return visit.template operator()<4>();
        if (depth == 2) return visit.template operator()<2>();
        visit.template operator()<1>();
    }

    /// `quad` is from 0 to 7, along the chunk.
    __device__ static void set_taps(void* table, int chunk, int r, int quad,
                                    const TapQuads& given) {
        Vector* first = static_cast<Vector*>(table) + chunk * vectors * Tiling::group_phases;
        for (int half = 0; half < 2; ++half) {
            for (int i = 0; i < 4; ++i) {
                const int tap = 4 * quad + i;
                first[tap / lanes * Tiling::group_phases + r + 8 * half].at[tap % lanes] =
                    static_cast<T>(given.taps[half][i]);
            }
        }
    }

    __device__ static std::uint32_t size_of(T) { return 0; }

    /// Readies the staged samples for the whole block, given the largest size_of() that this thread
    /// has seen. Returns the factor that undoes any scaling.
    __device__ static T prepare(T*, int, std::uint32_t) {
        __syncthreads();
        return 1;
    }

    template <int Depth>
    __device__ static void multiply(const void* table, int group, const T* samples,
                                    const Tiling& tiling, T (&sums)[Depth][4]) {
        const int lane = threadIdx.x % 32, stride = tiling.padded / lanes, chunks = tiling.chunks;
        const Vector* taps = static_cast<const Vector*>(table) +
                             group * chunks * vectors * Tiling::group_phases + lane / 4;
        const Vector* x = reinterpret_cast<const Vector*>(samples) +
                          period_of(lane % 4 * 2, tiling.spread) * stride;
        const int other = tiling.spread * stride;
        for (int chunk = 0; chunk < chunks; ++chunk) {
            T parts[Depth][4] = {};  // one long sum in float would miss `high`
            auto& into = sizeof(T) == sizeof(float) ? parts : sums;
#pragma unroll 2
            for (int v = 0; v < vectors; ++v, ++x, taps += Tiling::group_phases) {
                const Vector h[2] = {taps[0], taps[8]};
#pragma unroll
                for (int n = 0; n < 2 * Depth; ++n) {
                    const Vector input = x[n / 2 * 8 * stride + n % 2 * other];
#pragma unroll
                    for (int i = 0; i < 2 * lanes; ++i) {
                        T& sum = into[n / 2][i % 2 * 2 + n % 2];
                        sum = fma(h[i % 2].at[i / 2], input.at[i / 2], sum);
                    }
                }
            }
            if constexpr (sizeof(T) == sizeof(float)) {
#pragma unroll
                for (int i = 0; i < 4 * Depth; ++i) sums[i / 4][i % 4] += parts[i / 4][i % 4];
            }
        }
    }
};

/// Samples and taps are each split into a high and a low half float, and three products on the
/// tensor cores stand for one in float. The order of a sum is free, so a lane takes four
/// neighbouring samples, and each 16 bytes of floats can be split where they lie.
struct TensorProducts {
    using Sample = float;
    /// Samples and taps are scaled to just under 2^15, which keeps their low halves normal.
    static constexpr int headroom = 14;

    template <class Visit>
    __device__ static void with_depth(int depth, Visit visit) {
        if (depth == 8) return visit.template operator()<8>();
        if (depth == 7) return visit.template operator()<7>();
        if (depth == 4) return visit.template operator()<4>();
        visit.template operator()<2>();
    }

    __device__ static void set_taps(void* table, int chunk, int r, int quad,
                                    const TapQuads& given) {
        uint2 pairs[4];  // in the instruction's order: rows alternate, then columns
        for (int i = 0; i < 4; ++i) {
            const double* taps = &given.taps[i % 2][i / 2 * 2];
            pairs[i] = split(static_cast<float>(taps[0] * (1 << headroom)),
                             static_cast<float>(taps[1] * (1 << headroom)));
        }
        uint4* step = static_cast<uint4*>(table) + chunk * 128 + quad / 4 * 64 + r * 4 + quad % 4;
        step[0] = {pairs[0].x, pairs[1].x, pairs[2].x, pairs[3].x};
        step[32] = {pairs[0].y, pairs[1].y, pairs[2].y, pairs[3].y};
    }

    /// An infinity wraps round, or it would take the precision of the whole tile with it.
    __device__ static std::uint32_t size_of(float sample) {
        return __float_as_uint(sample) * 2 + (1U << 24U);
    }

    __device__ static float prepare(float* samples, int slots, std::uint32_t peak) {
        __shared__ std::uint32_t peaks[Tiling::warps];
        auto* quads = reinterpret_cast<uint4*>(samples);
        for (int by = 16; by > 0; by /= 2) peak = max(peak, __shfl_xor_sync(~0U, peak, by));
        if (threadIdx.x % 32 == 0) peaks[threadIdx.x / 32] = peak;
        __syncthreads();
        for (const std::uint32_t other : peaks) peak = max(peak, other);

        // Biased. Any lower, and the factor that undoes the scale would not be a normal float.
        const int exponent = max(static_cast<int>(peak >> 24U) - 1, 2 * headroom + 1);
        const float scale = __int_as_float((254 + headroom - exponent) << 23);
        for (int i = threadIdx.x; i < slots / 4; i += Tiling::warps * 32) {
            const float4 quad = reinterpret_cast<const float4*>(samples)[i];
            const uint2 first = split(quad.x * scale, quad.y * scale);
            const uint2 second = split(quad.z * scale, quad.w * scale);
            quads[i] = {first.x, second.x, first.y, second.y};
        }
        __syncthreads();
        return __int_as_float((exponent - 2 * headroom) << 23);
    }

    template <int Depth>
    __device__ static void multiply(const void* table, int group, const float* samples,
                                    const Tiling& tiling, float (&sums)[Depth][4]) {
        const int lane = threadIdx.x % 32, stride = 2 * tiling.padded;
        const uint4* taps = static_cast<const uint4*>(table) + group * tiling.chunks * 128 + lane;
        const uint4* x = reinterpret_cast<const uint4*>(samples) +
                         period_of(lane / 4, tiling.spread) * (tiling.padded / 4) + lane % 4;
        // Half a chunk at a time leaves the registers for several sums to be under way at once.
        const auto step = [&](uint4 high, uint4 low, const uint4* from) {
#pragma unroll
            for (int n = 0; n < Depth; ++n) {
                // Tensor cores round towards zero, so they keep only short sums, small terms first.
                const uint4 halves = from[n * stride];
                float part[4] = {};
                add_product(part, low, halves.x, halves.y);
                add_product(part, high, halves.z, halves.w);
                add_product(part, high, halves.x, halves.y);
#pragma unroll
                for (int i = 0; i < 4; ++i) sums[n][i] += part[i];
            }
        };
        uint4 high = __ldg(taps), low = __ldg(taps + 32);
#pragma unroll 1
        for (int left = tiling.steps;; left -= 2, x += 8, taps += 128) {
            const uint4 next_high = __ldg(taps + 64), next_low = __ldg(taps + 96);
            step(high, low, x);
            if (left == 1) break;
            if (left > 2) high = __ldg(taps + 128), low = __ldg(taps + 160);
            step(next_high, next_low, x + 4);
            if (left == 2) break;
        }
    }

private:
    /// Both high halves, and both low halves.
    __device__ static uint2 split(float a, float b) {
        const __half2 high = __floats2half2_rn(a, b);
        const __half2 low = __floats2half2_rn(a - __low2float(high), b - __high2float(high));
        return {reinterpret_cast<const std::uint32_t&>(high),
                reinterpret_cast<const std::uint32_t&>(low)};
    }

    __device__ static void add_product([[maybe_unused]] float (&sum)[4], [[maybe_unused]] uint4 a,
                                       [[maybe_unused]] std::uint32_t b0,
                                       [[maybe_unused]] std::uint32_t b1) {
#if __CUDA_ARCH__ >= 800
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
            : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
#endif
    }
};

}  // namespace sincline::detail::cuda
