#include "engine/core/fraction.hpp"

#include <cmath>
#include <utility>

namespace sincline::detail {
namespace {

struct WideDivision {
    Wide quotient, remainder;
};

/// a * b / c by long division, a few bits of b at a time, since the product may not fit.
WideDivision multiply_divide(Wide a, Wide b, Wide c) noexcept {
    constexpr Wide small = Wide{1} << 62;
    if (a < small && b <= small) return {a * b / c, a * b % c};
    WideDivision result{0, 0};
    for (int shift = 64; shift >= 0; shift -= 16) {
        const Wide sum = (result.remainder << 16) + a * (b >> shift & 0xFFFF);
        result = {(result.quotient << 16) + sum / c, sum % c};
    }
    return result;
}

/// The simplest fraction strictly between two others, by their continued fractions.
Fraction simplest_between(Fraction low, Fraction high) noexcept {
    const Wide whole = low.up / low.down;
    if ((whole + 1) * high.down < high.up) return {whole + 1, 1};
    const Fraction rest = simplest_between({high.down, high.up - whole * high.down},
                                           {low.down, low.up - whole * low.down});
    return {whole * rest.up + rest.down, rest.up};
}

}  // namespace

Fraction Fraction::reduced(Wide up, Wide down) noexcept {
    Wide common = up;
    for (Wide other = down; other != 0;) common = std::exchange(other, common % other);
    return {up / common, down / common};
}

Fraction Fraction::simplest(double value) noexcept {
    if (value == std::floor(value)) return {static_cast<std::int64_t>(value), 1};
    // In quarters of the last place, as the gap below a power of two is half as wide.
    int exponent = 0;
    const double mantissa = std::frexp(value, &exponent);
    const Wide centre = static_cast<std::int64_t>(std::ldexp(mantissa, 55));
    const Wide unit = Wide{1} << (55 - exponent);
    return simplest_between({centre - (mantissa == 0.5 ? 1 : 2), unit}, {centre + 2, unit});
}

Frames Fraction::scale_up(Frames frames) const noexcept {
    const WideDivision exact = multiply_divide(up, frames, down);
    return static_cast<Frames>(exact.quotient) + (exact.remainder != 0 ? 1 : 0);
}

Fixed Fraction::step() const noexcept {
    return {multiply_divide(down, Wide{1} << 64, up).quotient};
}

}  // namespace sincline::detail
