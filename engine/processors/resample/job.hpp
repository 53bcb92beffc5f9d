// One stream's share of a resampling launch. Plain data, for every back end.
#pragma once

#include <cstdint>

#include "engine/device/stage_io.hpp"

namespace sincline::detail {

/// Rows of `taps` coefficients, oldest input first, in the type of the history.
///
/// With `knots` 0 the table is exact: output k uses row k mod `period`. Rows come in groups of
/// four, each shifted by the distance from its window to that of the group's first, so that a
/// group can share its loads of input. Zeros fill the rest.
///
/// Otherwise the rows are B-spline coefficients, `knots` for each input frame, and each output
/// blends a few neighbours. That keeps the table small whatever the rates.
///
/// With `pieces` the filter stretches to each tick's scale. It is then a polynomial for each frame
/// of the lower rate, about that frame's middle, and row p holds the terms of power p. Zeros
/// follow.
struct FilterTable {
    const void* rows = nullptr;
    double trail = 0;  ///< From the start of the first piece to the filter's peak.
    std::uint32_t pieces = 0;
    std::uint32_t row_stride = 0;
    std::uint32_t taps = 0;
    std::uint32_t knots = 0;
    std::uint32_t up = 1;
    std::uint32_t down = 1;    ///< With ticks, no step between outputs is more than down / up.
    std::uint32_t period = 1;  ///< A multiple of `up`.

    static constexpr std::uint32_t group = 4;

    /// The zeros before the taps of an exact row, given its phase.
    [[nodiscard]] constexpr std::uint32_t shift(std::uint32_t row, std::uint32_t phase) const {
        return (row % group * down + up - 1 - phase) / up;
    }
};

struct ResampleJob {
    StageIo io;
    FilterTable filter;
    // For the first output. The others follow by adding down / up. With ticks, each window begins
    // this far from its own tick's frame, and the other two are unused.
    Frames window_begin = 0;
    std::uint32_t phase = 0;  ///< In units of 1 / up of an input frame.
    std::uint32_t row = 0;    ///< In an exact table.
};

/// The rows that an output blends in an interpolated table. Two are the least work, and reach
/// float's precision with a table that fits a second-level cache. Double's needs four.
template <class T>
struct Blend {
    static constexpr int rows = sizeof(T) == sizeof(float) ? 2 : 4;
    static constexpr int row_of_phase_zero = rows / 2 - 1;

    std::uint32_t row = 0;
    T weight[rows] = {};

    /// `knots_per_phase` is knots / up.
    constexpr Blend(std::uint32_t phase, double knots_per_phase) {
        const double knot = phase * knots_per_phase;
        row = static_cast<std::uint32_t>(knot);
        const T t = static_cast<T>(knot - row);
        const T s = 1 - t;
        if constexpr (rows == 2) {
            weight[0] = s;
            weight[1] = t;
        } else {
            constexpr T sixth = T{1} / 6;
            weight[0] = s * s * s * sixth;
            weight[1] = (t * t * (3 * t - 6) + 4) * sixth;
            weight[2] = (s * s * (3 * s - 6) + 4) * sixth;
            weight[3] = t * t * t * sixth;
        }
    }
};

/// Where one output's taps fall on the pieces of a filter that stretches.
template <class T>
struct Stretch {
    /// These follow a sinc to within -150 and -190 dB.
    static constexpr int terms = sizeof(T) == sizeof(float) ? 10 : 12;

    double scale = 1;
    double origin = 0;        ///< Tap k lies at origin + k * scale, counted in pieces.
    std::uint32_t first = 0;  ///< The taps of the window that can be other than zero.
    std::uint32_t end = 0;

    constexpr Stretch(const FilterTable& filter, Frames window_begin, const Tick& tick)
        : scale{tick.scale},
          origin{filter.trail + (static_cast<double>(window_begin) - tick.part * 0x1p-32) * scale},
          // The window has a frame to spare at each end, so these lie inside it.
          first{static_cast<std::uint32_t>(-origin / scale) + 1},
          end{static_cast<std::uint32_t>((filter.pieces - origin) / scale) + 1} {}
};

}  // namespace sincline::detail
