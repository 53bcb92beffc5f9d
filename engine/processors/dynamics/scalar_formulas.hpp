// The formulas for one value at a time: on a GPU's threads, and wherever a bank runs.
#pragma once

#include <cmath>

#include "engine/processors/dynamics/limiter.hpp"

#pragma push_macro("SINCLINE_UNROLL")
#undef SINCLINE_UNROLL
#ifdef __CUDACC__
#define SINCLINE_FORMULA __host__ __device__ __forceinline__
#define SINCLINE_UNROLL _Pragma("unroll")
#else
#define SINCLINE_FORMULA inline
#define SINCLINE_UNROLL
#endif

namespace sincline::detail::dynamics::scalar {

using Floats = float;
SINCLINE_FORMULA float all(float value) {
    return value;
}
SINCLINE_FORMULA float load(const float* from) {
    return *from;
}
SINCLINE_FORMULA float magnitude(float x) {
    return fabsf(x);
}
SINCLINE_FORMULA float with_sign(float size, float sign) {
    return copysignf(size, sign);
}
SINCLINE_FORMULA float exp2_of(float x) {
    return exp2f(x);
}

#ifdef __CUDA_ARCH__
template <class T>
SINCLINE_FORMULA T mul_add(T a, T b, T c) {
    return fma(a, b, c);
}
SINCLINE_FORMULA float larger(float a, float b) {
    return fmaxf(a, b);
}
/// One is never negative, so they compare as integers, which is quicker.
SINCLINE_FORMULA double larger(double a, double b) {
    return __longlong_as_double(max(__double_as_longlong(a), __double_as_longlong(b)));
}
SINCLINE_FORMULA float smaller(float a, float b) {
    return fminf(a, b);
}
SINCLINE_FORMULA float rough_inverse(float x) {
    return __fdividef(1, x);
}
SINCLINE_FORMULA float log2_of(float x) {
    return __log2f(x);
}
#else
// Plain code for any CPU would have to call a library to fuse them.
template <class T>
SINCLINE_FORMULA T mul_add(T a, T b, T c) {
    return a * b + c;
}
template <class T>
SINCLINE_FORMULA T larger(T a, T b) {
    return a > b ? a : b;
}
SINCLINE_FORMULA float smaller(float a, float b) {
    return a < b ? a : b;
}
SINCLINE_FORMULA float rough_inverse(float x) {
    return 1 / x;
}
SINCLINE_FORMULA float log2_of(float x) {
    return log2f(x);
}
#endif

#include "engine/processors/dynamics/formulas-inl.hpp"
#pragma pop_macro("SINCLINE_UNROLL")

}  // namespace sincline::detail::dynamics::scalar
