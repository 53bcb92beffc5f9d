// The activations, on vectors.
#if defined(SINCLINE_CURVES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SINCLINE_CURVES_INL
#undef SINCLINE_CURVES_INL
#else
#define SINCLINE_CURVES_INL
#endif

#include <hwy/highway.h>

#include "engine/processors/amp/curve_fits.hpp"
#include "engine/processors/amp/program.hpp"

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::amp::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
inline constexpr int lanes = HWY_LANES(float);

HWY_INLINE Vector all(float value) {
    return hn::Set(Tag{}, value);
}

HWY_INLINE Vector clamped(Vector x, float low, float high) {
    return hn::Min(hn::Max(x, all(low)), all(high));
}

HWY_INLINE Vector tanh(Vector x) {
    x = clamped(x, -fits::tanh_end, fits::tanh_end);
    const Vector u = hn::Mul(x, x);
    Vector p = hn::MulAdd(u, all(fits::p4), all(fits::p3));
    Vector q = hn::MulAdd(u, all(fits::q4), all(fits::q3));
    p = hn::MulAdd(p, u, all(fits::p2));
    q = hn::MulAdd(q, u, all(fits::q2));
    p = hn::MulAdd(p, u, all(fits::p1));
    q = hn::MulAdd(q, u, all(fits::q1));
    p = hn::MulAdd(p, u, all(1));
    q = hn::MulAdd(q, u, all(1));
    return hn::Div(hn::Mul(p, x), q);
}

HWY_INLINE Vector sigmoid(Vector x) {
    const Vector half = all(0.5F);
    return hn::IfThenZeroElse(hn::Lt(x, all(fits::sigmoid_end)),
                              hn::MulAdd(tanh(hn::Mul(x, half)), half, half));
}

HWY_INLINE Vector rough_tanh(Vector x) {
    const Vector a = hn::Abs(x), square = hn::Mul(x, x);
    const Vector p = all(fits::rough_p), s = all(fits::rough_s);
    const Vector bend = hn::MulAdd(a, all(fits::rough_r), all(fits::rough_q));
    const Vector above = hn::Mul(x, hn::MulAdd(bend, square, hn::MulAdd(p, a, p)));
    const Vector rise = hn::MulAdd(square, all(fits::rough_u), a);
    return hn::Div(above, hn::MulAdd(hn::Add(s, square), rise, s));
}

/// `slope` is the channel's own, for a leaky curve.
template <Curve Kind>
HWY_INLINE Vector shape(Vector x, const Activation& activation, Vector slope) {
    if constexpr (Kind == Curve::tanh) return tanh(x);
    if constexpr (Kind == Curve::sigmoid) return sigmoid(x);
    if constexpr (Kind == Curve::silu) return hn::Mul(x, sigmoid(x));
    if constexpr (Kind == Curve::softsign) return hn::Div(x, hn::Add(all(1), hn::Abs(x)));
    if constexpr (Kind == Curve::rough_tanh) return rough_tanh(x);
    if constexpr (Kind == Curve::leaky) {
        return hn::IfThenElse(hn::Gt(x, all(0)), x, hn::Mul(x, slope));
    }
    if constexpr (Kind == Curve::hardswish) {
        return hn::Mul(x, clamped(hn::MulAdd(x, all(1.0F / 6), all(0.5F)), 0, 1));
    }
    if constexpr (Kind == Curve::leaky_clamp) {
        const Vector low = all(activation.low), high = all(activation.high);
        const Vector under = hn::MulAdd(hn::Sub(x, low), all(activation.low_slope), low);
        const Vector over = hn::MulAdd(hn::Sub(x, high), all(activation.high_slope), high);
        return hn::IfThenElse(hn::Lt(x, low), under, hn::IfThenElse(hn::Gt(x, high), over, x));
    }
    return x;
}

}  // namespace sincline::detail::amp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
