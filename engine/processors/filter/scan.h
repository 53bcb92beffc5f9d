// How a GPU spreads one row of a clip over its threads. This file is both C++ and OpenCL C, and
// follows float_steps.h. FILTER_GLOBAL marks the device's memory.
//
// The row lies in units at fixed positions. Those of level 0 are tiles of frames, and those of each
// further level hold units of the level below. The top level is one unit. Passes upward find each
// unit's sum: the state that its input alone leaves. Passes downward replace each sum with the
// state at the unit's start, and the last one computes the output from that. A thread takes a unit,
// and goes through it in order. So a job can end anywhere, and the next goes on with the same bits
// from the state and the unfinished sum of each level.

// NOLINTNEXTLINE(performance-enum-size)
enum { scan_levels = 4, scan_tile_bits = 7, scan_unit_bits = 5, scan_loads = 8 };

/// Each level has got as far as the last whole unit of the level below.
struct ScanLevels {
    struct Integrators states[scan_levels];
    struct Integrators sums[scan_levels - 1];
};

/// A clip's state.
struct ScanState {
    struct FilterState common;
    struct ScanLevels levels;
};

/// What becomes of a state over a unit of silence. The other value is the low integrator.
struct Decay {
    struct Weights to_band, to_low;
};

struct ScanFilter {
    struct FloatSection section;
    struct Decay decays[scan_levels - 1];
};

/// The small terms come first, since a sum that has been rounded already would drop them.
FILTER_FUNCTION float increase(struct Weights weights, float band, float other, float rest) {
    const float small =
        FILTER_MAD(weights.other_rest, other, FILTER_MAD(weights.band_rest, band, rest));
    return FILTER_MAD(weights.other, other, FILTER_MAD(weights.band, band, small));
}

/// As after_frame(), in a quarter of the work. It rounds each increase, which does no harm over as
/// few frames as a tile has.
FILTER_FUNCTION struct Integrators after_tile_frame(struct FloatSection section,
                                                    struct Integrators state, float x) {
    const float to_band = increase(section.to_band, state.band, x - state.low, state.band_rest);
    const float to_low = increase(section.to_low, state.band, x - state.low, state.low_rest);
    const float band = state.band + to_band, low = state.low + to_low;
    const struct Integrators next = {band, low, to_band - (band - state.band),
                                     to_low - (low - state.low)};
    return next;
}

/// A job's frames. Its units include the one that `end` lies in, which is never finished.
struct ScanSpan {
    i64 begin, end;
};

FILTER_FUNCTION i64 unit_at(i64 frame, int level) {
    return level == scan_levels - 1 ? 0 : frame >> (scan_tile_bits + level * scan_unit_bits);
}

FILTER_FUNCTION i64 units_in(struct ScanSpan span, int level) {
    return unit_at(span.end, level) - unit_at(span.begin, level) + 1;
}

/// A row's scratch memory is Integrators: first a ScanLevels, and then one for each unit, a level
/// at a time. This is where a level begins, or for the top one, how many there are.
FILTER_FUNCTION i64 scratch_before(struct ScanSpan span, int level) {
    i64 count = sizeof(struct ScanLevels) / sizeof(struct Integrators);
    for (int below = 0; below < level; ++below) count += units_in(span, below);
    return count;
}

/// The frames of the job that lie in one of its tiles.
FILTER_FUNCTION struct ScanSpan tile_of_span(struct ScanSpan span, i64 tile) {
    const i64 begin = (unit_at(span.begin, 0) + tile) * (1 << scan_tile_bits),
              end = begin + (1 << scan_tile_bits);
    const struct ScanSpan frames = {begin > span.begin ? begin : span.begin,
                                    end < span.end ? end : span.end};
    return frames;
}

/// The state that a tile's thread begins with. `saved` is null for a row that starts settled on
/// `before`. Upward, the first tile takes up the row's state.
FILTER_FUNCTION struct Integrators begin_tile(FILTER_GLOBAL struct Integrators* scratch,
                                              struct ScanSpan span, i64 tile, bool down,
                                              FILTER_GLOBAL const struct ScanState* saved,
                                              float before) {
    if (down) return scratch[scratch_before(span, 0) + tile];
    if (tile > 0) return settled_on(0);
    struct ScanLevels FILTER_GLOBAL* const levels = (FILTER_GLOBAL struct ScanLevels*)scratch;
    if (saved && saved->common.extra == extra_scan) {
        *levels = saved->levels;
    } else {
        // Any other state counts as the work of the first tile's input.
        for (i64 i = 0; i < scratch_before(span, 0); ++i) scratch[i] = settled_on(0);
        levels->states[0] = levels->sums[0] = saved ? saved->common.now : settled_on(before);
    }
    return levels->sums[0];
}

/// Downward, the last tile leaves the row's state in `saved`, unless that is null.
FILTER_FUNCTION void end_tile(FILTER_GLOBAL struct Integrators* scratch, struct ScanSpan span,
                              i64 tile, bool down, FILTER_GLOBAL struct ScanState* saved,
                              struct Integrators state) {
    if (!down) {
        scratch[scratch_before(span, 0) + tile] = state;
    } else if (saved && tile == units_in(span, 0) - 1) {
        saved->levels = *(FILTER_GLOBAL struct ScanLevels*)scratch;
        saved->common.now = saved->levels.states[0] = state;
        saved->common.extra = extra_scan;
    }
}

FILTER_FUNCTION struct Integrators after_unit(struct Decay decay, struct Integrators state,
                                              struct Integrators sum) {
    return weighed_sums(decay.to_band, decay.to_low, band_of(state), low_of(state), sum);
}

/// One thread's work at a level above the tiles. `decay` is that of the level below.
FILTER_FUNCTION void scan_unit(FILTER_GLOBAL struct Integrators* scratch, struct ScanSpan span,
                               int level, i64 unit, bool down, struct Decay decay) {
    FILTER_GLOBAL struct ScanLevels* const levels = (FILTER_GLOBAL struct ScanLevels*)scratch;
    FILTER_GLOBAL struct Integrators* const parts = scratch + scratch_before(span, level - 1);
    FILTER_GLOBAL struct Integrators* const own =
        level == scan_levels - 1 ? &levels->states[level]
                                 : scratch + scratch_before(span, level) + unit;
    const bool is_last = unit == units_in(span, level) - 1;
    const i64 edge = (unit_at(span.begin, level) + unit) * (1 << scan_unit_bits) -
                     unit_at(span.begin, level - 1);
    const i64 end = is_last ? units_in(span, level - 1) - 1 : edge + (1 << scan_unit_bits);

    struct Integrators state = down ? *own : unit == 0 ? levels->sums[level] : settled_on(0);
    for (i64 first = unit == 0 ? 0 : edge; first < end; first += scan_loads) {
        // The loads are in flight together.
        struct Integrators sums[scan_loads];
        for (int i = 0; i < scan_loads; ++i) sums[i] = parts[first + i < end ? first + i : first];
        for (int i = 0; i < scan_loads; ++i) {
            if (first + i >= end) continue;
            if (down) parts[first + i] = state;
            state = after_unit(decay, state, sums[i]);
        }
    }
    if (!down) {
        *own = state;
        return;
    }
    if (is_last) {
        levels->sums[level - 1] = parts[end];
        levels->states[level] = parts[end] = state;
    }
    // The job may begin in the middle of its first part.
    if (unit == 0) parts[0] = levels->states[level - 1];
}

/// One thread goes from a level with few units up to the top, and down to that level again.
FILTER_FUNCTION void scan_upper_levels(FILTER_GLOBAL struct Integrators* scratch,
                                       struct ScanSpan span, int lowest,
                                       const struct ScanFilter* filter) {
    for (int level = lowest; level < scan_levels - 1; ++level) {
        for (i64 unit = 0; unit < units_in(span, level); ++unit)
            scan_unit(scratch, span, level, unit, false, filter->decays[level - 1]);
    }
    for (int level = scan_levels - 1; level >= lowest; --level) {
        for (i64 unit = 0; unit < units_in(span, level); ++unit)
            scan_unit(scratch, span, level, unit, true, filter->decays[level - 1]);
    }
}
