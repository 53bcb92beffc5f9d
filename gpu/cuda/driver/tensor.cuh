// A warp's product of 16 x 8 by 8 x 8 floats, to nearly float's precision.
#pragma once

#include <cstdint>

namespace sincline::detail::cuda {

/// sum += left * right. With g = lane / 4 and t = lane % 4, a lane holds
///     left:  (g, t), (g + 8, t), (g, t + 4), (g + 8, t + 4)
///     right: (t, g), (t + 4, g)
///     sum:   (g, 2t), (g, 2t + 1), (g + 8, 2t), (g + 8, 2t + 1)
/// Tensor cores round toward zero, which shrinks a long sum. So keep it short, and add its parts.
__device__ __forceinline__ void add_product(float4& sum, float4 left, float2 right) {
#if __CUDA_ARCH__ >= 800
    // They take 11 bits of a float. Three of the four products of halves give about 22.
    struct Halves {
        __device__ explicit Halves(float value)
            : high{(__float_as_uint(value) + 0x1000U) & 0xFFFFE000U},
              low{__float_as_uint(value - __uint_as_float(high))} {}
        std::uint32_t high, low;
    };
    const Halves a[] = {Halves{left.x}, Halves{left.y}, Halves{left.z}, Halves{left.w}};
    const Halves b[] = {Halves{right.x}, Halves{right.y}};
    const auto add = [&](std::uint32_t Halves::* first, std::uint32_t Halves::* second) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"
            " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
            : "r"(a[0].*first), "r"(a[1].*first), "r"(a[2].*first), "r"(a[3].*first),
              "r"(b[0].*second), "r"(b[1].*second));
    };
    add(&Halves::low, &Halves::high);
    add(&Halves::high, &Halves::low);
    add(&Halves::high, &Halves::high);
#else
    const int lane = static_cast<int>(threadIdx.x % 32);
    const auto from = [](float first, float second, int other) {
        return float2{__shfl_sync(~0U, first, other), __shfl_sync(~0U, second, other)};
    };
    const auto add = [](float& to, float2 a, float2 b) { to = fmaf(a.y, b.y, fmaf(a.x, b.x, to)); };
#pragma unroll 1
    for (int t = 0; t < 4; ++t) {
        const float2 upper = from(left.x, left.z, lane / 4 * 4 + t);
        const float2 lower = from(left.y, left.w, lane / 4 * 4 + t);
        const float2 even = from(right.x, right.y, lane % 4 * 8 + t);
        const float2 odd = from(right.x, right.y, lane % 4 * 8 + 4 + t);
        add(sum.x, upper, even);
        add(sum.y, upper, odd);
        add(sum.z, lower, even);
        add(sum.w, lower, odd);
    }
#endif
}

}  // namespace sincline::detail::cuda
