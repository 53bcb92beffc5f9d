// A warp draws one code from a row of logits.
#pragma once

#include "gpu/cuda/generate/product.cuh"

namespace sincline::detail::cuda::wavenet {

/// Each lane takes a run of logits, and the gaps keep the runs in different banks.
__device__ __forceinline__ int logit_slot(unsigned index) {
    return static_cast<int>(index + index / 32);
}

/// None of the values is NaN.
__device__ __forceinline__ float warp_max(float value) {
#if __CUDA_ARCH__ >= 800
    // With the bits of negative floats turned over, they sort as integers do.
    const auto turn = [](int bits) { return bits ^ (bits >> 31 & 0x7FFFFFFF); };
    return __int_as_float(turn(__reduce_max_sync(~0U, turn(__float_as_int(value)))));
#else
    for (int apart = 16; apart > 0; apart /= 2)
        value = fmaxf(value, __shfl_xor_sync(~0U, value, apart));
    return value;
#endif
}

/// The first class whose running sum passes `selector`.
__device__ __forceinline__ int sample(const float* logits, int classes, float selector) {
    constexpr unsigned all = ~0U;
    const int each = (classes + 31) / 32, first = lane() * each;
    const int end = classes % 32 == 0 ? each : min(each, classes - first);
    const float* run = logits + logit_slot(first);
    const auto logit = [&](int i) {
        return 32 % each == 0 ? run[i] : logits[logit_slot(first + i)];
    };
    float most = -INFINITY;
#pragma unroll 8
    for (int i = 0; i < end; ++i) most = fmaxf(most, logit(i));
    most = warp_max(most);
    float own = 0;
#pragma unroll 8
    for (int i = 0; i < end; ++i) own += __expf(logit(i) - most);
    float through = own;
#pragma unroll
    for (int apart = 1; apart < 32; apart *= 2) {
        const float before = __shfl_up_sync(all, through, apart);
        if (lane() >= apart) through += before;
    }
    const float total = __shfl_sync(all, through, 31), target = selector * total;
    if (!(total >= 1)) return classes / 2;  // a logit is NaN or infinite
    float running = __shfl_up_sync(all, through, 1);
    if (lane() == 0) running = 0;
    // The last class of any weight that begins by the target. Rounding cannot make that impossible.
    int code = -1;
#pragma unroll 8
    for (int i = 0; i < end; ++i) {
        const float weight = __expf(logit(i) - most);
        if (running <= target && weight > 0) code = first + i;
        running += weight;
    }
    return max(__shfl_sync(all, code, 31 - __clz(static_cast<int>(__ballot_sync(all, code >= 0)))),
               0);
}

}  // namespace sincline::detail::cuda::wavenet
