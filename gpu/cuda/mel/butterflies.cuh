// Forward transforms of a few points, in one thread's registers.
#pragma once

#include "engine/fft/circle.hpp"

namespace sincline::detail::cuda::mel_fft {

__device__ inline float2 operator+(float2 a, float2 b) {
    return {a.x + b.x, a.y + b.y};
}

__device__ inline float2 operator-(float2 a, float2 b) {
    return {a.x - b.x, a.y - b.y};
}

__device__ inline float2 operator*(float2 a, float2 b) {
    return {fmaf(a.x, b.x, -a.y * b.y), fmaf(a.x, b.y, a.y * b.x)};
}

__device__ inline float2 add_scaled(float2 a, double factor, float2 b) {
    return {fmaf(static_cast<float>(factor), b.x, a.x), fmaf(static_cast<float>(factor), b.y, a.y)};
}

__device__ inline float2 times_minus_i(float2 a) {
    return {a.y, -a.x};
}

template <int Size>
__device__ __forceinline__ void butterfly(float2 (&x)[Size]) {
    constexpr int half = Size / 2;
    [[maybe_unused]] constexpr Circle<Size, double> circle;
    if constexpr (Size % 2 == 0) {
        float2 even[half], odd[half];
#pragma unroll
        for (int j = 0; j < half; ++j) even[j] = x[2 * j], odd[j] = x[2 * j + 1];
        butterfly(even);
        butterfly(odd);
#pragma unroll
        for (int k = 0; k < half; ++k) {
            const float2 root{static_cast<float>(circle.cos[k]),
                              static_cast<float>(-circle.sin[k])};
            const float2 turned = k == 0          ? odd[k]
                                  : 2 * k == half ? times_minus_i(odd[k])
                                                  : odd[k] * root;
            x[k] = even[k] + turned;
            x[k + half] = even[k] - turned;
        }
    } else if constexpr (Size > 1) {
        // Points j and Size - j share their cosines and sines.
        const float2 first = x[0];
        float2 sums[half], differences[half];
#pragma unroll
        for (int j = 0; j < half; ++j) {
            sums[j] = x[j + 1] + x[Size - 1 - j];
            differences[j] = times_minus_i(x[j + 1] - x[Size - 1 - j]);
            x[0] = x[0] + sums[j];
        }
#pragma unroll
        for (int k = 1; k <= half; ++k) {
            float2 even = first, odd{};
#pragma unroll
            for (int j = 0; j < half; ++j) {
                even = add_scaled(even, circle.cos[(j + 1) * k % Size], sums[j]);
                odd = add_scaled(odd, circle.sin[(j + 1) * k % Size], differences[j]);
            }
            x[k] = even + odd;
            x[Size - k] = even - odd;
        }
    }
}

}  // namespace sincline::detail::cuda::mel_fft
