// The ways to multiply a band of taps by a tile's periods. In each, lane 4r + t of a warp ends
// with phases 2r and 2r + 1 of columns 2t and 2t + 1, for each set of eight columns.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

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

/// Calls visit<Depth>() for one of depths_for() that arithmetic.
template <Arithmetic Kind, std::size_t Index = 0, class Visit>
__device__ void with_depth(int depth, Visit visit) {
    constexpr auto depths = depths_for(Kind);
    if constexpr (depths[Index] != depths.back()) {
        if (depth != std::integral_constant<int, depths[Index]>::value)
            return with_depth<Kind, Index + 1>(depth, visit);
    }
    visit.template operator()<depths[Index]>();
}

/// For products that take the samples as they are.
template <class T>
struct Unscaled {
    using Sample = T;

    __device__ static std::uint32_t size_of(T) { return 0; }

    /// Readies the staged samples for the whole block, given the largest size_of() that this thread
    /// has seen. Returns the factor that undoes any scaling.
    __device__ static T prepare(T*, int, std::uint32_t) {
        __syncthreads();
        return 1;
    }
};

/// Ordinary multiply-adds, for cards without the tensor instructions.
template <class T>
struct PlainProducts : Unscaled<T> {
    static constexpr Arithmetic arithmetic =
        sizeof(T) == sizeof(float) ? Arithmetic::plain_float : Arithmetic::plain_double;
    static constexpr int lanes = 16 / sizeof(T);
    static constexpr int vectors = Tiling::chunk_taps / lanes;
    struct alignas(16) Vector {
        T at[lanes];
    };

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

/// Doubles on the tensor cores, eight taps at a time. A lane takes two neighbouring samples.
struct DoubleTensorProducts : Unscaled<double> {
    static constexpr Arithmetic arithmetic = Arithmetic::tensor_double;

    __device__ static void set_taps(void* table, int chunk, int r, int quad,
                                    const TapQuads& given) {
        double2* step = static_cast<double2*>(table) + (chunk * 4 + quad / 2) * 64;
        for (int i = 0; i < 4; ++i) {
            const double* taps = &given.taps[i / 2][i % 2 * 2];
            step[i / 2 * 32 + r * 4 + quad % 2 * 2 + i % 2] = {taps[0], taps[1]};
        }
    }

    template <int Depth>
    __device__ static void multiply(const void* table, int group, const double* samples,
                                    const Tiling& tiling, double (&sums)[Depth][4]) {
        const int lane = threadIdx.x % 32, stride = 4 * tiling.padded;
        const auto* taps = static_cast<const double2*>(table) + group * tiling.chunks * 256 + lane;
        const double2* x = reinterpret_cast<const double2*>(samples) +
                           period_of(lane / 4, tiling.spread) * (tiling.padded / 2) + lane % 4;
        const auto step = [&](double2 even, double2 odd, const double2* from) {
#pragma unroll
            for (int n = 0; n < Depth; ++n) add_product(sums[n], even, odd, from[n * stride]);
        };
        double2 even = __ldg(taps), odd = __ldg(taps + 32);
#pragma unroll 1
        for (int left = tiling.steps; left > 0; --left, x += 8, taps += 128) {
            const double2 next_even = __ldg(taps + 64), next_odd = __ldg(taps + 96);
            step(even, odd, x);
            if (left > 1) even = __ldg(taps + 128), odd = __ldg(taps + 160);
            step(next_even, next_odd, x + 4);
        }
    }

private:
    __device__ static void add_product([[maybe_unused]] double (&sum)[4],
                                       [[maybe_unused]] double2 even, [[maybe_unused]] double2 odd,
                                       [[maybe_unused]] double2 x) {
#if __CUDA_ARCH__ >= 900
        asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
            : "d"(even.x), "d"(odd.x), "d"(even.y), "d"(odd.y), "d"(x.x), "d"(x.y));
#endif
    }
};

/// Samples and taps are each split into a high and a low half float, and three products on the
/// tensor cores stand for one in float. The order of a sum is free, so a lane takes four
/// neighbouring samples, and each 16 bytes of floats can be split where they lie.
struct TensorProducts {
    using Sample = float;
    static constexpr Arithmetic arithmetic = Arithmetic::tensor_float;
    /// Samples and taps are scaled to just under 2^15, which keeps their low halves normal.
    static constexpr int headroom = 14;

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

    /// For samples whose largest size_of() is known.
    class Scale {
    public:
        // Any lower, and the factor that undoes it would not be a normal float.
        __device__ explicit Scale(std::uint32_t peak)
            : exponent_{max(static_cast<int>(peak >> 24U) - 1, 2 * headroom + 1)} {}

        [[nodiscard]] __device__ uint4 halves_of(float4 quad) const {
            const float scale = __int_as_float((254 + headroom - exponent_) << 23);
            const uint2 first = split(quad.x * scale, quad.y * scale);
            const uint2 second = split(quad.z * scale, quad.w * scale);
            return {first.x, second.x, first.y, second.y};
        }
        [[nodiscard]] __device__ float undone() const {
            return __int_as_float((exponent_ - 2 * headroom) << 23);
        }

    private:
        int exponent_;  // biased
    };

    __device__ static std::uint32_t warp_peak(std::uint32_t peak) {
        for (int by = 16; by > 0; by /= 2) peak = max(peak, __shfl_xor_sync(~0U, peak, by));
        return peak;
    }

    __device__ static float prepare(float* samples, int slots, std::uint32_t peak) {
        __shared__ std::uint32_t peaks[Tiling::warps];
        peak = warp_peak(peak);
        if (threadIdx.x % 32 == 0) peaks[threadIdx.x / 32] = peak;
        __syncthreads();
        for (const std::uint32_t other : peaks) peak = max(peak, other);

        const Scale scale{peak};
        auto* quads = reinterpret_cast<uint4*>(samples);
        for (int i = threadIdx.x; i < slots / 4; i += Tiling::warps * 32)
            quads[i] = scale.halves_of(reinterpret_cast<const float4*>(samples)[i]);
        __syncthreads();
        return scale.undone();
    }

    template <int Depth>
    __device__ static void multiply(const void* table, int group, const float* samples,
                                    const Tiling& tiling, float (&sums)[Depth][4]) {
        const int column = period_of(threadIdx.x % 32 / 4, tiling.spread);
        multiply_steps(
            table, group * tiling.chunks, tiling.steps, samples + column * tiling.padded,
            [stride = 2 * tiling.padded](int n) { return n * stride; }, sums);
    }

    /// From that chunk of the table on. This lane's column of set n lies quads_to(n) on from
    /// `samples`. There is at least one step.
    template <int Depth, class QuadsTo>
    __device__ static void multiply_steps(const void* table, int chunk, int steps,
                                          const float* samples, QuadsTo quads_to,
                                          float (&sums)[Depth][4]) {
        const uint4* taps = static_cast<const uint4*>(table) + chunk * 128 + threadIdx.x % 32;
        const uint4* x = reinterpret_cast<const uint4*>(samples) + threadIdx.x % 4;
        // Half a chunk at a time leaves the registers for several sums to be under way at once.
        const auto step = [&](uint4 high, uint4 low, const uint4* from) {
#pragma unroll
            for (int n = 0; n < Depth; ++n) {
                // Tensor cores round towards zero, so they keep only short sums, small terms first.
                const uint4 halves = from[quads_to(n)];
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
        for (int left = steps;; left -= 2, x += 8, taps += 128) {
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
