#include "gpu/cuda/resample/clips/row_packing.hpp"

#include <algorithm>

namespace sincline::detail::cuda {
namespace {

constexpr int step_slots = Tiling::chunk_taps / 2;

/// So that no band reaches another row's input, whose NaN even a tap of zero would pass on.
void space_rows(RowPacking& packing, const Tiling& tiling) {
    const int width = 8 * packing.depth;
    const int more_periods = packing.rows % width == 0 ? 0 : divide_up(width - 1, packing.rows);
    const int first = packing.first_period * tiling.padded;
    const int last = first + (packing.periods - 1) * tiling.padded +
                     tiling.first_slot(tiling.groups - 1) + tiling.steps * step_slots;
    packing.gap = std::min(std::max({packing.begin - first, last - packing.end, 0}),
                           more_periods * tiling.padded + Tiling::chunk_taps);
    // Two rows that load together must lie 64 bytes apart, modulo 128.
    packing.pitch = round_up(packing.end - packing.begin + packing.gap + 16, 32) - 16;
}

/// Cycles of the load and store unit for each row.
double cost(const RowPacking& packing, const Tiling& tiling) {
    const int items = tiling.groups * divide_up(packing.rows * packing.periods, 8 * packing.depth);
    const double turns = (items + round_up(items, Tiling::warps)) / 2.0;
    return (turns * tiling.steps * (4 * packing.depth + 16) + 0.25 * packing.slots()) /
           packing.rows;
}

}  // namespace

std::optional<RowPacking> pack_rows(const ClipSpan& in, const ClipSpan& out, std::int64_t rows,
                                    const Tiling& tiling, int blocks, int shared_bytes) {
    const FrameRange tiles = tiling.tiles_for(out.frames);
    const FrameRange heard = shifted(in.frames, -tiling.origin(tiles.begin));
    const Frames tile_frames = Frames{tiling.columns} * tiling.advance;
    if (tiles.size() > 1 || heard.begin < 0 || heard.end > tile_frames || heard.size() <= 0 ||
        heard.size() > tile_frames / 2) {
        return std::nullopt;
    }
    const FrameRange wanted = shifted(out.frames, -tiles.begin * tiling.columns * tiling.phases);
    RowPacking packing{.first_period = static_cast<int>(wanted.begin / tiling.phases),
                       .begin = tiling.slot_of(static_cast<int>(heard.begin)) / 4 * 4,
                       .end = tiling.slot_of(static_cast<int>(heard.end) - 1) / 4 * 4 + 4};
    packing.periods = static_cast<int>(divide_up(wanted.end, tiling.phases)) - packing.first_period;
    if (packing.end > tiling.slots) return std::nullopt;

    const int room = shared_bytes / 4;
    const auto most = static_cast<int>(std::min<std::int64_t>(
        {divide_up(rows, blocks), RowPacking::most_rows, room / (packing.end - packing.begin)}));
    std::optional<RowPacking> best;
    for (const int depth : depths_for(Arithmetic::tensor_float)) {
        packing.depth = depth;
        // As many as fit, and as many as fit in whole items, which need less silence.
        for (const int unit : {1, 8 * depth}) {
            for (packing.rows = most / unit * unit; packing.rows > 0; packing.rows -= unit) {
                space_rows(packing, tiling);
                if (packing.slots() <= room) break;
            }
            if (packing.rows > 0 && (!best || cost(packing, tiling) < cost(*best, tiling)))
                best = packing;
        }
    }
    return best;
}

}  // namespace sincline::detail::cuda
