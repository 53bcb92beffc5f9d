// The taps of a stage in tiles. Immutable, so streams share it.
#pragma once

#include <memory>

#include "engine/fft/aligned.hpp"
#include "engine/processors/resample/stream_layout.hpp"

namespace sincline::detail {

/// Where a tile's first output lies.
struct TilePlace {
    Frames frame = 0;  ///< Of input.
    Frames part = 0;   ///< Of the next frame, in units of 1 / ratio.up.
    int phase = 0;     ///< Which of its period the tile is.
};

/// How a stage's tiles lie in its input.
struct TileGrid {
    TileGrid() = default;
    explicit TileGrid(const TileLayout& layout);

    /// The input that a tile needs. It reads rows * depth frames.
    [[nodiscard]] Frames begin(const TilePlace& tile) const noexcept { return tile.frame + first; }
    [[nodiscard]] Frames end(const TilePlace& tile) const noexcept {
        return tile.frame + last.quotient + (tile.part + last.remainder >= up ? 1 : 0);
    }

    void advance(TilePlace& tile) const noexcept {
        tile.part += step.remainder;
        const bool carry = tile.part >= up;
        tile.frame += step.quotient + (carry ? 1 : 0);
        tile.part -= carry ? up : 0;
        tile.phase = tile.phase + 1 < period ? tile.phase + 1 : 0;
    }

    Frames up = 1, first = 0;
    Division step{}, last{};
    int period = 1;
};

template <class T>
struct TileTable {
    /// [control] `bridge` is the stream's, and has no length if that has one stage.
    [[nodiscard]] static std::shared_ptr<const TileTable> of(ClipFilter filter,
                                                             const TileLayout& layout,
                                                             const BridgeShape& bridge);

    TileLayout layout;
    TileGrid grid;
    Aligned<T> taps;  ///< [period][rows][room][depth], or [segments][rows][terms][room][depth]
};

}  // namespace sincline::detail
