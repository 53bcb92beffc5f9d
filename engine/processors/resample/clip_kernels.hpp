// The SIMD loops of clips, but for the transforms. No result depends on where a run begins or ends.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/fft/fft.hpp"
#include "engine/processors/resample/block_layout.hpp"

namespace sincline::detail {

/// The taps as polynomials in the position between two frames, piece by piece.
template <class T>
struct InterpolatorTable {
    static constexpr int piece_bits = 6;
    static constexpr int pieces = 1 << piece_bits;
    /// They err by -144 dB in float and -200 dB in double.
    static constexpr int terms = sizeof(T) == 4 ? 3 : 4;
    /// Taps before the frame at or below the position.
    static constexpr int before = gridding_taps<T> / 2 - 1;

    alignas(64) T weights[pieces * terms * gridding_taps<T>];  ///< In that order.
};

/// The interpolator rounds its count up to a multiple of this, in what it reads and writes.
inline constexpr int interpolator_group = 8;

/// A short clip's outputs as sums over its frames. Output k has weights[columns[j] + k] of frame j.
template <class T>
struct MatrixView {
    static constexpr int most_frames = 512;
    /// Rows that are multiplied together, and the distance between their inputs.
    static constexpr int most_rows = 8, row_stride = most_frames + 16;
    /// Outputs come in tiles whose size divides this. A column has as many zeros at each end.
    static constexpr int tile = 48;

    const T* weights = nullptr;
    const int* columns = nullptr;
    int up = 1, down = 1;
    /// Frame j is heard in output k only if k * down - j * up lies between -lead and trail.
    int lead = 0, trail = 0;
};

template <class T>
struct ClipKernels {
    /// out[i] is the dot product of `weights` and the input from i * factor on.
    void (*decimate)(const T* in, const T* weights, int factor, T* out, int count);

    /// Reads the input at each place of the walk. `count` is at most Walk::span.
    void (*interpolate)(const T* in, const InterpolatorTable<T>& table, Walk walk, T* out,
                        int count);

    /// Fills each row of `out`, from a multiple of the tile to the end of the last one's. A row's
    /// bits depend on neither the others nor silence at its end.
    void (*multiply)(const MatrixView<T>& matrix, const T* in, int rows, int frames,
                     FrameRange outputs, T* out, std::ptrdiff_t out_stride);

    /// Of one such row of input.
    bool (*all_finite)(const T* in, int frames);
};

/// [any] For the best instruction set that this CPU has.
template <class T>
[[nodiscard]] const ClipKernels<T>& clip_kernels() noexcept;

}  // namespace sincline::detail
