// Resamples streams, with the tables of engine/processors/resample/job.hpp. Four channels share
// each tap.

#define BLENDED_ROWS (DOUBLES ? 4 : 2)
#define STRETCH_TERMS (DOUBLES ? 12 : 10)
// Taps that are summed plainly. A long sum in float would miss `high`.
#define RUN_TAPS 32

struct Tick {
    long frame;
    uint part;
    float scale;
};

struct Window {
    uint ring, mask, begin;
};

INLINE real4 heard_at(SOURCE ring, struct Window window, uint tap) {
    return TEXEL(ring, window.ring + ((window.begin + tap) & window.mask));
}

// Blends `rows` rows of the table, from the texel `first` on.
INLINE real4 sum_rows(SOURCE ring, SOURCE table, struct Window window, uint first, uint row_texels,
                      int rows, real4 weights, uint taps) {
    real4 total = 0, lost = 0;
    for (uint run = 0; run < taps; run += RUN_TAPS) {
        real4 sum = 0;
        for (uint tap = run; tap < min(run + RUN_TAPS, taps); tap += 4) {
            real4 h = TEXEL(table, first + tap / 4);
            if (rows > 1) h *= weights.x;
            for (int i = 1; i < rows; ++i)
                h = MAD((real4)lane_of(weights, i), TEXEL(table, first + i * row_texels + tap / 4),
                        h);
            sum = MAD((real4)h.x, heard_at(ring, window, tap), sum);
            sum = MAD((real4)h.y, heard_at(ring, window, tap + 1), sum);
            sum = MAD((real4)h.z, heard_at(ring, window, tap + 2), sum);
            sum = MAD((real4)h.w, heard_at(ring, window, tap + 3), sum);
        }
        ADD_EXACTLY(real4, total, lost, sum);
    }
    return total;
}

real4 spline_weights(real t) {
    const real s = 1 - t;
    if (BLENDED_ROWS == 2) return (real4)(s, t, 0, 0);
    return (real4)(s * s * s, t * t * (3 * t - 6) + 4, s * s * (3 * s - 6) + 4, t * t * t) / 6;
}

// Places are in fixed point, since the device may have no doubles.
INLINE real4 sum_pieces(SOURCE ring, SOURCE table, struct Window window, struct FilterTask task,
                        struct Tick tick) {
    const long one = 1L << PIECE_BITS, step = (long)(tick.scale * (float)one);
    const long origin =
        task.trail + task.window * step - mul_hi((ulong)tick.part << 32, (ulong)step);
    const uint end = (task.pieces * one - origin) / step + 1;
    real4 total = 0, lost = 0;
    for (uint tap = -origin / step + 1; tap < end; ++tap) {
        const long place = origin + tap * step;
        const uint piece = place >> PIECE_BITS;
        const real t = ((place & (one - 1)) - one / 2) * (1 / (real)one);
        real h = 0;
        for (int power = STRETCH_TERMS - 1; power >= 0; --power)
            h = MAD(h, t, lane_of(TEXEL(table, (power * task.row_stride + piece) / 4), piece));
        ADD_EXACTLY(real4, total, lost, h * heard_at(ring, window, tap));
    }
    return total * tick.scale;
}

INLINE real4 output_of(SOURCE ring, SOURCE table, global const struct Tick* ticks,
                       struct FilterTask task, uint four, uint output) {
    struct Window window = {task.ring + four * task.ring_stride, task.ring_mask, task.window};
    const uint row_texels = task.row_stride / 4;
    uint row;
    real t;
    if (task.ticks >= 0) {
        const struct Tick tick =
            ticks[task.ticks + ((task.first_output + output) & task.tick_mask)];
        window.begin += tick.frame;
        if (task.pieces != 0) return sum_pieces(ring, table, window, task, tick);
        row = mul_hi(tick.part, task.knots);
        t = tick.part * task.knots * (real)0x1p-32F;
    } else {
        const ulong time = task.phase + (ulong)output * task.down;
        const uint phase = time % task.up;
        window.begin += time / task.up;
        if (task.taps == 0) return heard_at(ring, window, 0);
        if (task.knots == 0) {
            row = (task.row + output) % task.period;
            // Whole texels of the row's leading zeros are skipped, and the rest meet older input.
            const uint shift = (row % 4 * task.down + task.up - 1 - phase) / task.up;
            window.begin -= shift % 4;
            return sum_rows(ring, table, window, row * row_texels + shift / 4, 0, 1, (real4)1,
                            task.taps + shift % 4);
        }
        const ulong knot = (ulong)phase * task.knots;
        row = knot / task.up;
        t = (real)(knot % task.up) / task.up;
    }
    return sum_rows(ring, table, window, row * row_texels, row_texels, BLENDED_ROWS,
                    spline_weights(t), task.taps);
}

KERNEL(filter, FilterTask) {
    LOAD_TASK(FilterTask);
    FOR_TILE(item, group, (task.channels + 3) / 4 * task.width) {
        const uint four = item / task.width, output = item % task.width;
        real4 values = 0;
        if (output < task.outputs)
            values = output_of(a, b, (global const struct Tick*)x, task, four, output);
        for (uint lane = 0; lane < min(4U, task.channels - 4 * four); ++lane) {
            const uint row = lane & 2 ? (lane & 1 ? task.rows[3] : task.rows[2])
                                      : (lane & 1 ? task.rows[1] : task.rows[0]);
            store_sample(w, task.out, 4 * four + row, task.first_output + output,
                         lane_of(values, lane));
        }
    }
}
