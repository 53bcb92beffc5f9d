// The formulas on the CPU's vectors.
#if defined(SINCLINE_DYNAMICS_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SINCLINE_DYNAMICS_VECTORS_INL
#undef SINCLINE_DYNAMICS_VECTORS_INL
#else
#define SINCLINE_DYNAMICS_VECTORS_INL
#endif

#include <hwy/highway.h>

#include "engine/processors/dynamics/limiter.hpp"

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::dynamics::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
using IntTag = hn::RebindToSigned<Tag>;
using Floats = hn::Vec<Tag>;
inline constexpr int lanes = HWY_LANES(float);

HWY_INLINE Floats all(float value) {
    return hn::Set(Tag{}, value);
}
HWY_INLINE Floats load(const float* from) {
    return hn::LoadU(Tag{}, from);
}
HWY_INLINE void store(Floats x, float* to) {
    hn::StoreU(x, Tag{}, to);
}
HWY_INLINE Floats mul_add(Floats a, Floats b, Floats c) {
    return hn::MulAdd(a, b, c);
}
HWY_INLINE Floats larger(Floats a, Floats b) {
    return hn::Max(a, b);
}
HWY_INLINE Floats smaller(Floats a, Floats b) {
    return hn::Min(a, b);
}
HWY_INLINE Floats magnitude(Floats x) {
    return hn::Abs(x);
}
HWY_INLINE Floats with_sign(Floats size, Floats sign) {
    return hn::CopySignToAbs(size, sign);
}
HWY_INLINE Floats rough_inverse(Floats x) {
    return hn::ApproximateReciprocal(x);
}
HWY_INLINE float largest(Floats x) {
    return hn::GetLane(hn::MaxOfLanes(Tag{}, x));
}

HWY_INLINE double mul_add(double a, double b, double c) {
    return a * b + c;
}
HWY_INLINE double larger(double a, double b) {
    return a > b ? a : b;
}

/// As sanitized().
HWY_INLINE Floats valid(Floats x) {
    return hn::IfThenElseZero(hn::Le(magnitude(x), all(max_sample)), x);
}

/// The index of the last value above the limit, or -1. It reads whole vectors.
HWY_INLINE int last_above(const float* values, int count, float limit) {
    for (int f = (count - 1) / lanes * lanes; f >= 0; f -= lanes) {
        if (hn::AllFalse(Tag{}, hn::Gt(load(values + f), all(limit)))) continue;
        for (int last = std::min(f + lanes, count) - 1; last >= f; --last) {
            if (values[last] > limit) return last;
        }
    }
    return -1;
}

/// With zeros in the first lanes.
HWY_INLINE Floats from_earlier_lane(Floats x, int distance) {
    const auto index = hn::And(hn::Iota(IntTag{}, -distance), hn::Set(IntTag{}, lanes - 1));
    return hn::IfThenZeroElse(hn::FirstN(Tag{}, distance),
                              hn::TableLookupLanes(x, hn::IndicesFromVec(Tag{}, index)));
}

/// Of a normal, positive number.
HWY_INLINE Floats log2_of(Floats x) {
    // The mantissa is brought between the square roots of 1/2 and 2, where atanh's series is short.
    const auto bits = hn::BitCast(IntTag{}, x);
    const auto exponent = hn::ShiftRight<23>(bits - hn::Set(IntTag{}, 0x3F3504F3));
    const Floats mantissa = hn::BitCast(Tag{}, bits - hn::ShiftLeft<23>(exponent));
    const Floats z = (mantissa - all(1)) / (mantissa + all(1)), square = z * z;
    Floats series = all(0.4342559F);
    for (const float term : {0.5765845F, 0.9618008F, 2.8853901F})
        series = mul_add(series, square, all(term));
    return mul_add(z, series, hn::ConvertTo(Tag{}, exponent));
}

/// Of at most 0, where it is exactly 1.
HWY_INLINE Floats exp2_of(Floats x) {
    x = larger(x, all(-125));
    const auto exponent = hn::NearestInt(x);
    const Floats rest = x - hn::ConvertTo(Tag{}, exponent);
    Floats series = all(1.535336e-4F);
    for (const float term :
         {1.339887e-3F, 9.618437e-3F, 5.550332e-2F, 0.2402265F, 0.6931472F, 1.0F})
        series = mul_add(series, rest, all(term));
    return hn::BitCast(Tag{}, hn::BitCast(IntTag{}, series) + hn::ShiftLeft<23>(exponent));
}

#undef SINCLINE_FORMULA
#undef SINCLINE_UNROLL
#define SINCLINE_FORMULA HWY_INLINE
#define SINCLINE_UNROLL _Pragma("GCC unroll 16")
#include "engine/processors/dynamics/formulas-inl.hpp"

}  // namespace sincline::detail::dynamics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
