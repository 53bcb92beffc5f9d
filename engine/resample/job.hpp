// One stream's share of a resampling launch. Plain data, for every back end.
#pragma once

#include <cstdint>

#include "engine/chain/stage_io.hpp"

namespace sincline::detail {

/// Rows of `taps` coefficients, oldest input first, in the type of the history.
///
/// With `knots` 0 the table is exact: output k uses row k mod `up`. Zeros lie before and after
/// each row, enough to shift it by one vector and the distance between four outputs.
///
/// Otherwise row r holds cubic B-spline coefficients for a phase of (r - 1) / knots of an input
/// frame, and each output blends four rows. That keeps the table small whatever the rates.
struct FilterTable {
    const void* rows = nullptr;
    std::uint32_t row_stride = 0;
    std::uint32_t taps = 0;
    std::uint32_t knots = 0;
    std::uint32_t up = 1;
    std::uint32_t down = 1;
};

struct ResampleJob {
    StageIo io;
    FilterTable filter;
    // For the first output. The others follow by adding down / up.
    Frames window_begin = 0;
    std::uint32_t phase = 0;  ///< In units of 1 / up of an input frame.
    std::uint32_t row = 0;    ///< In an exact table.
};

/// The four rows that an output blends in an interpolated table.
template <class T>
struct Blend {
    std::uint32_t row = 0;
    T weight[4] = {};

    constexpr Blend() = default;

    /// `knots_per_phase` is knots / up.
    constexpr Blend(std::uint32_t phase, double knots_per_phase) {
        const double knot = phase * knots_per_phase;
        row = static_cast<std::uint32_t>(knot);
        const T t = static_cast<T>(knot - row);
        const T s = 1 - t;
        constexpr T sixth = T{1} / 6;
        weight[0] = s * s * s * sixth;
        weight[1] = (t * t * (3 * t - 6) + 4) * sixth;
        weight[2] = (s * s * (3 * s - 6) + 4) * sixth;
        weight[3] = t * t * t * sixth;
    }
};

}  // namespace sincline::detail
