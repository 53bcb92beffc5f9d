// How a ratio with a short period becomes a banded matrix product.
//
// A period gives `phases` outputs for `advance` inputs. A tile is `columns` periods, which one
// thread block stages in shared memory. There each period is padded, so that it begins on a
// 16-byte boundary and on other banks than its neighbours; the taps that meet padding are zero.
// A warp multiplies the band of 16 phases by 8 * `depth` periods at a time.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "engine/core/ratio.hpp"
#include "engine/run/clips/clip_job.hpp"

namespace sincline::detail::cuda {

enum class Arithmetic : std::uint8_t { tensor_float, tensor_double, plain_float, plain_double };

/// Each has code of its own, and the first is as many as the registers hold.
[[nodiscard]] constexpr std::array<int, 4> depths_for(Arithmetic arithmetic) {
    if (arithmetic == Arithmetic::tensor_float) return {8, 7, 4, 2};
    return arithmetic == Arithmetic::tensor_double ? std::array{5, 4, 2, 1}
                                                   : std::array{4, 2, 1, 1};
}

struct Tiling {
    static constexpr int warps = 10;  // common rates have 5, 10 or 20 groups
    static constexpr int group_phases = 16;
    static constexpr int chunk_taps = 32;

    int up = 1, down = 1;
    int phases = 0, advance = 0, padded = 0;
    int groups = 0, chunks = 0;
    int steps = 0;  ///< The half chunks that hold any taps.
    int depth = 0, columns = 0;
    int spread = 0;  ///< Periods between those that share a load from shared memory.
    int behind = 0;  ///< A tile's first slot holds the input this far before its first output.
    int slots = 0;

    [[nodiscard]] constexpr int slot_of(int frame) const {
        return frame + frame / advance * (padded - advance);
    }
    /// Where a group's band begins, from the start of a period.
    [[nodiscard]] constexpr int first_slot(int group) const {
        return slot_of(group * group_phases * down / up) / 4 * 4;
    }
    [[nodiscard]] constexpr int table_taps() const {
        return groups * group_phases * chunks * chunk_taps;
    }

    /// Tiles lie at fixed positions, so that a range gets the same bits as the whole.
    [[nodiscard]] constexpr FrameRange tiles_for(FrameRange output) const {
        const Frames each = Frames{columns} * phases;
        return {divide(output.begin, each).quotient, divide(output.end - 1, each).quotient + 1};
    }
    [[nodiscard]] constexpr Frames origin(Frames tile) const {
        return tile * columns * advance - behind;
    }
    [[nodiscard]] constexpr FrameRange input_needed(FrameRange output) const {
        const FrameRange tiles = tiles_for(output);
        const int frames = slots - (slots / padded - 1) * (padded - advance);
        return {origin(tiles.begin), origin(tiles.end - 1) + frames};
    }
};

/// [control] The quickest tiling, or none if the period or the filter is too long.
[[nodiscard]] std::optional<Tiling> find_tiling(const Fraction& ratio, ClipFilter filter,
                                                Arithmetic arithmetic, int shared_bytes);

}  // namespace sincline::detail::cuda
