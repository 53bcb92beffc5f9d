// A filter on the CPU, in double. While its parameters rest, a tile of frames at a fixed position
// is one product of a matrix with the tile's input and the state before it.
#pragma once

#include "engine/processors/filter/design.hpp"
#include "engine/processors/stateful/job.hpp"

namespace sincline::detail::filter {

inline constexpr int tile_frames = 8;

/// The columns of that matrix.
struct TileMatrix {
    TileMatrix(const Design& design, Values given) noexcept;

    alignas(64) double output_from_band[tile_frames];
    double output_from_low[tile_frames];
    double band_from_input[tile_frames], low_from_input[tile_frames];
    double response[2 * tile_frames];  ///< To an impulse at tile_frames.
    double band_from_band, low_from_band, band_from_low, low_from_low;
    Section section;
    Values values;
};

/// [audio] `initial` saves making the matrix where the values are those.
void run_on_cpu(const StatefulJob& job, const Design& design, const TileMatrix& initial) noexcept;

}  // namespace sincline::detail::filter
