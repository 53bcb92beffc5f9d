// The numbers in the activations, for every back end.
#pragma once

namespace sincline::detail::amp::fits {

/// A minimax fit of x P(x^2) / Q(x^2), up to where tanh is within a rounding of 1. It is good to
/// 1.4e-8, so float's rounding sets the error: under 5e-7 of the result, at any level.
inline constexpr float tanh_end = 8.6F;
inline constexpr float p1 = 0.134095557F, p2 = 3.5295249e-3F, p3 = 2.11715258e-5F,
                       p4 = 1.41466161e-8F;
inline constexpr float q1 = 0.467428811F, q2 = 2.60059354e-2F, q3 = 3.3412791e-4F,
                       q4 = 8.09771045e-7F;

/// Below it a sigmoid is exactly 0, or a shut gate would leak in proportion to what it holds back.
inline constexpr float sigmoid_end = -17;

/// The format's Fasttanh, under the format's letters.
inline constexpr float rough_p = 2.45550750702956F, rough_q = 0.893229853513558F,
                       rough_r = 0.821226666969744F, rough_s = 2.44506634652299F,
                       rough_u = 0.814642734961073F;

}  // namespace sincline::detail::amp::fits
