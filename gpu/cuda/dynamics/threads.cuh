// The formulas on a GPU's threads.
#pragma once

#include "engine/processors/dynamics/limiter.hpp"

namespace sincline::detail::dynamics {

using Floats = float;
__device__ inline float all(float value) {
    return value;
}
__device__ inline float load(const float* from) {
    return *from;
}
__device__ inline float mul_add(float a, float b, float c) {
    return fmaf(a, b, c);
}
__device__ inline float larger(float a, float b) {
    return fmaxf(a, b);
}
__device__ inline double mul_add(double a, double b, double c) {
    return fma(a, b, c);
}
/// One is never negative, so they compare as integers, which is quicker.
__device__ inline double larger(double a, double b) {
    return __longlong_as_double(max(__double_as_longlong(a), __double_as_longlong(b)));
}
__device__ inline float smaller(float a, float b) {
    return fminf(a, b);
}
__device__ inline float magnitude(float x) {
    return fabsf(x);
}
__device__ inline float with_sign(float size, float sign) {
    return copysignf(size, sign);
}
__device__ inline float rough_inverse(float x) {
    return __fdividef(1, x);
}
__device__ inline float log2_of(float x) {
    return __log2f(x);
}
__device__ inline float exp2_of(float x) {
    return exp2f(x);
}

#define SINCLINE_FORMULA __device__ __forceinline__
#define SINCLINE_UNROLL _Pragma("unroll")
#include "engine/processors/dynamics/formulas-inl.hpp"

}  // namespace sincline::detail::dynamics
