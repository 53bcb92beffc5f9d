// The activations, for one lane.
#pragma once

#include <cmath>

#include "engine/processors/amp/curve_fits.hpp"
#include "engine/processors/amp/program.hpp"
#include "gpu/cuda/amp/warp.hpp"

namespace sincline::detail::cuda::warp {

SINCLINE_WARP float clamped(float x, float low, float high) {
    return fminf(fmaxf(x, low), high);
}

/// The hardware's own tanh is good to only 5e-4.
SINCLINE_WARP float exact_tanh(float x) {
    using namespace amp::fits;
    x = clamped(x, -tanh_end, tanh_end);
    const float u = x * x;
    return quotient(fmaf(fmaf(fmaf(fmaf(u, p4, p3), u, p2), u, p1), u, 1) * x,
                    fmaf(fmaf(fmaf(fmaf(u, q4, q3), u, q2), u, q1), u, 1));
}

SINCLINE_WARP float sigmoid(float x) {
    return x < amp::fits::sigmoid_end ? 0 : fmaf(exact_tanh(0.5F * x), 0.5F, 0.5F);
}

SINCLINE_WARP float leaky(float x, float slope) {
    return x > 0 ? x : x * slope;
}

SINCLINE_WARP float shape(float x, const amp::Activation& activation, float slope) {
    using namespace amp::fits;
    const auto& [curve, low, high, low_slope, high_slope] = activation;
    const float size = fabsf(x), square = x * x;
    switch (curve) {
        case amp::Curve::identity:
            break;
        case amp::Curve::tanh:
            return exact_tanh(x);
        case amp::Curve::leaky:
            return leaky(x, slope);
        case amp::Curve::leaky_clamp:
            return x < low    ? fmaf(x - low, low_slope, low)
                   : x > high ? fmaf(x - high, high_slope, high)
                              : x;
        case amp::Curve::sigmoid:
            return sigmoid(x);
        case amp::Curve::silu:
            return x * sigmoid(x);
        case amp::Curve::hardswish:
            return x * clamped(fmaf(x, 1.0F / 6, 0.5F), 0, 1);
        case amp::Curve::softsign:
            return x / (1 + size);
        case amp::Curve::rough_tanh:
            return x * fmaf(fmaf(size, rough_r, rough_q), square, fmaf(rough_p, size, rough_p)) /
                   fmaf(rough_s + square, fmaf(square, rough_u, size), rough_s);
    }
    return x;
}

}  // namespace sincline::detail::cuda::warp
