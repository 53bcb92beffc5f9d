// The constants of butterflies, at compile time.
#pragma once

#include <numbers>

namespace sincline::detail {

/// The cosine and sine of k / Size of a turn, by way of `Wide`.
template <int Size, class Wide>
struct Circle {
    constexpr Circle() {
        for (int k = 0; k < Size; ++k) {
            const Wide angle = 2 * std::numbers::pi_v<Wide> * k / Size;
            Wide term = 1, sums[2] = {};
            for (int power = 0; power < 60; ++power) {
                sums[power % 2] += power % 4 < 2 ? term : -term;
                term *= angle / (power + 1);
            }
            cos[k] = static_cast<double>(sums[0]);
            sin[k] = static_cast<double>(sums[1]);
        }
    }
    double cos[Size]{}, sin[Size]{};
};

}  // namespace sincline::detail
