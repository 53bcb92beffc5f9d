#include "gpu/cuda/resample/clips/tiling.hpp"

#include <algorithm>
#include <cmath>

#include "engine/processors/resample/prototype.hpp"

namespace sincline::detail::cuda {
namespace {

// A table is made for each call, and past this it costs more than going through the bridge.
constexpr int most_table_taps = 1 << 20;
constexpr int most_phases = 1280;
constexpr int most_advance = 2048;

int sample_size(Arithmetic arithmetic) {
    return arithmetic == Arithmetic::plain_double || arithmetic == Arithmetic::tensor_double ? 8
                                                                                             : 4;
}

void pad(Tiling& tiling, Arithmetic arithmetic) {
    const bool plain =
        arithmetic == Arithmetic::plain_float || arithmetic == Arithmetic::plain_double;
    const int lanes = 16 / sample_size(arithmetic);
    int vectors = divide_up(tiling.advance, lanes);
    // Two periods that load together must lie 64 bytes apart, modulo 128. Plain code loads four.
    if (vectors % (plain ? 2 : 8) == 0) ++vectors;
    tiling.padded = vectors * lanes;
    tiling.spread = vectors % 2 == 1 ? 4 : vectors % 4 == 2 ? 2 : 1;
}

/// Cycles of the load and store unit for each output, which is what bounds the kernel.
double cost(const Tiling& tiling) {
    const int items = tiling.groups * tiling.columns / (8 * tiling.depth);
    const double idle = static_cast<double>(round_up(items, Tiling::warps)) / items - 1;
    const double products = tiling.groups * tiling.steps * (0.5 + 1.0 / tiling.depth);
    return (products * (1 + idle / 2) + 0.25 * tiling.slots / tiling.columns) / tiling.phases;
}

}  // namespace

std::optional<Tiling> find_tiling(const Fraction& ratio, ClipFilter filter, Arithmetic arithmetic,
                                  int shared_bytes) {
    if (ratio.up > most_phases || ratio.down > most_advance) return std::nullopt;
    Tiling tiling{.up = static_cast<int>(ratio.up), .down = static_cast<int>(ratio.down)};
    const Prototype& prototype = Prototype::of(filter.quality, filter.phase);
    const double stretch = std::max(1.0, static_cast<double>(tiling.down) / tiling.up);
    tiling.behind = static_cast<int>(std::ceil(prototype.trail() * stretch)) - 1;
    const int window = tiling.behind + 1 + static_cast<int>(std::ceil(prototype.lead() * stretch));
    const int band = window + divide_up((Tiling::group_phases - 1) * tiling.down, tiling.up);
    const int room = shared_bytes / sample_size(arithmetic);

    std::optional<Tiling> best;
    // A short period is repeated, to fill its groups.
    for (int groups = 1; groups <= 2 * Tiling::warps; ++groups) {
        const int repeats = std::max(groups * Tiling::group_phases / tiling.up, 1);
        if (repeats * tiling.up == tiling.phases) continue;
        tiling.phases = repeats * tiling.up;
        tiling.advance = repeats * tiling.down;
        tiling.groups = divide_up(tiling.phases, Tiling::group_phases);
        pad(tiling, arithmetic);
        const int padding = divide_up(band, tiling.advance) * (tiling.padded - tiling.advance);
        tiling.steps = divide_up(band + padding + 3, Tiling::chunk_taps / 2);
        tiling.chunks = divide_up(tiling.steps, 2);
        if (std::int64_t{tiling.groups} * tiling.chunks > most_table_taps / 512) continue;
        const int tail = tiling.first_slot(tiling.groups - 1) + tiling.chunks * Tiling::chunk_taps;
        for (const int depth : depths_for(arithmetic)) {
            if (tail + 4 > room) continue;
            const int fit = ((room - 4 - tail) / tiling.padded + 1) / (8 * depth);
            const int blocks = std::min(fit, std::max(2 * Tiling::warps / tiling.groups, 1));
            if (blocks == 0) continue;
            tiling.depth = depth;
            tiling.columns = blocks * 8 * depth;
            tiling.slots = (tiling.columns - 1) * tiling.padded + tail;
            if (!best || cost(tiling) < 0.98 * cost(*best)) best = tiling;
        }
    }
    return best;
}

}  // namespace sincline::detail::cuda
