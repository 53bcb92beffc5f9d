// What a plan hands to the kernels.
//
// The data is a matrix with a vector in each row. The first pass transforms across the lanes and
// transposes. What remains is the same transform down every column, in place and with no shuffle.
#pragma once

#include <vector>

#include "engine/fft/fft.hpp"

namespace sincline::detail {

template <class T>
struct FftTables {
    struct Pass {
        int radix;
        int span;                 ///< The length of the transforms that it joins.
        std::vector<T> twiddles;  ///< [span][radix - 1][re, im]
    };

    int rows = 0;
    /// For the first pass, which takes `lanes` rows at a time: [tile][lanes - 1][re, im][lanes].
    /// The last tile steps back to end with the last row.
    Aligned<T> twiddles;
    std::vector<int> places;  ///< Where each row begins, in digit-reversed order.
    std::vector<Pass> passes;
};

template <class T>
struct FftKernels {
    int lanes;
    void (*transform)(const FftTables<T>& tables, Split<const T> in, Split<T> out);

    // For real transforms. `count` is the size of the complex one.
    void (*unzip)(const T* samples, Split<T> pairs, int count);
    void (*zip)(Split<const T> pairs, T* samples, int count);
    /// Turns the spectrum of pairs into that of their samples, but for bins 0 and `count`.
    /// With the twiddles' real parts negated it goes back. It may work in place.
    void (*untangle)(Split<const T> in, Split<T> out, Split<const T> twiddles, T gain, int count);
};

/// [any] For the best instruction set that this CPU has.
template <class T>
[[nodiscard]] const FftKernels<T>& fft_kernels() noexcept;

}  // namespace sincline::detail
