// Resamples whole clips. They are first spread over the lanes of texels, so that even a mono clip
// has neighbours to share its taps with.

KERNEL(spread, SpreadTask) {
    LOAD_TASK(SpreadTask);
    const struct Columns columns = task.columns;
    const uint bundle = group / columns.tiles, texels = columns.frames * columns.texels;
    const uint first = group % columns.tiles * SPREAD_TEXELS,
               end = min(first + SPREAD_TEXELS, texels);
    global real4* to = (global real4*)x + columns.first_texel + bundle * texels;
    const bool plain = task.in.type == REAL_TYPE && task.mixed_rows == 1;
    FOR_ITEMS(item, first, min(first + TILE_ITEMS, end)) {
        const uint first_column = 4 * (bundle * columns.texels + item % columns.texels);
        // Padding repeats the last column.
        const uint4 column = min(first_column + (uint4)(0, 1, 2, 3), (uint4)(columns.count - 1));
        const long4 row = convert_long4(column % columns.rows);
        long4 frame = convert_long4(column / columns.rows) * task.segment_frames +
                      (task.first_frame + item / columns.texels);
        const long step = TILE_ITEMS / columns.texels, reach = SPREAD_TEXELS / columns.texels;
        if (plain && frame.x >= task.heard.begin && frame.w + reach <= task.heard.end) {
            long4 index = row * task.in.row_stride +
                          (frame - task.in.origin) * task.in.frame_stride + task.in.base;
            global const real* restrict from = (global const real*)w;
            for (uint at = item; at < end; at += TILE_ITEMS, index += step * task.in.frame_stride)
                to[at] = (real4)(from[index.x], from[index.y], from[index.z], from[index.w]);
            continue;
        }
        for (uint at = item; at < end; at += TILE_ITEMS, frame += step) {
#define LOAD(lane) load_mixed(w, task.in, task.heard, task.mixed_rows, row.lane, frame.lane)
            to[at] = (real4)(LOAD(x), LOAD(y), LOAD(z), LOAD(w));
        }
    }
}

// Each item goes through its window in rotation, from a multiple of the window's length. Then
// neighbours read the same input at the same time, and their taps lie side by side.
// With `in_runs` it keeps a second set of sums, which takes twice the registers.
INLINE void multiply_tile(struct ProductTask task, uint group, SOURCE a, SOURCE b, global uchar* w,
                          bool in_runs) {
    const struct Columns columns = task.columns;
    const uint bundle = group / columns.tiles;
    FOR_TILE(item, group % columns.tiles, task.periods * task.octets) {
        const uint period = item / task.octets, octet = item % task.octets;
        const uint begin = 8 * octet * task.period_inputs / task.period, wrap = begin % task.window;
        const uint input = columns.first_texel + 2 * (bundle * columns.frames +
                                                      period * task.period_inputs + begin - wrap);
        real8 sums[8] = {0, 0, 0, 0, 0, 0, 0, 0}, earlier[8] = {0, 0, 0, 0, 0, 0, 0, 0};
        // Two at a time. Some compilers would print a warning if a pragma asked them for that.
        for (uint pair = 0; pair < task.window; pair += 2) {
#pragma unroll
            for (uint i = 0; i < 2; ++i) {
                const uint tap = pair + i;
                const uint at = input + 2 * (tap < wrap ? tap + task.window : tap);
                const uint taps = 2 * tap * task.octets + octet;
                const real4 low = TEXEL(a, at), high = TEXEL(a, at + 1);
                const real8 h = (real8)(TEXEL(b, taps), TEXEL(b, taps + task.octets));
#pragma unroll
                for (int lane = 0; lane < 4; ++lane) {
                    sums[lane] = MAD((real8)lane_of(low, lane), h, sums[lane]);
                    sums[4 + lane] = MAD((real8)lane_of(high, lane), h, sums[4 + lane]);
                }
            }
            if (in_runs && pair % 64 == 62) {
#pragma unroll
                for (int i = 0; i < 8; ++i) earlier[i] += sums[i], sums[i] = 0;
            }
        }
        if (in_runs) {
#pragma unroll
            for (int i = 0; i < 8; ++i) sums[i] += earlier[i];
        }
        const uint outputs = min(8U, task.period - 8 * octet);
        for (uint column = 8 * bundle; column < min(8 * bundle + 8, columns.count); ++column) {
            // Shifting them along keeps the sums in registers, which an index would not.
            const real8 values = sums[0];
#pragma unroll
            for (int i = 0; i < 7; ++i) sums[i] = sums[i + 1];
            const uint row = column % columns.rows;
            const long first =
                task.first_output +
                ((long)(column / columns.rows) * task.periods + period) * task.period + 8 * octet;
            if (task.out.type == REAL_TYPE && task.out.frame_stride == 1 && outputs == 8 &&
                first >= task.frames.begin && first + 8 <= task.frames.end) {
                global real* to = (global real*)w + sample_index(task.out, row, first);
                if ((size_t)to % sizeof(real4) != 0) {
                    vstore8(values, 0, to);
                    continue;
                }
                ((global real4*)to)[0] = values.lo;
                ((global real4*)to)[1] = values.hi;
                continue;
            }
            for (uint i = 0; i < outputs; ++i) {
                if (holds(task.frames, first + i))
                    store_sample(w, task.out, row, first + i,
                                 lane_of(i < 4 ? values.lo : values.hi, i));
            }
        }
    }
}

KERNEL(product, ProductTask) {
    LOAD_TASK(ProductTask);
    multiply_tile(task, group, a, b, w, false);
}

KERNEL(long_product, ProductTask) {
    LOAD_TASK(ProductTask);
    multiply_tile(task, group, a, b, w, true);
}

KERNEL(interpolate, InterpolateTask) {
    LOAD_TASK(InterpolateTask);
    const struct Columns columns = task.columns;
    const uint bundle = group / columns.tiles;
    const long one = 1L << CUBIC_BITS;
    FOR_TILE(output, group % columns.tiles, task.frames.end - task.frames.begin) {
        const ulong part = task.first_part + output * task.step_part;
        const uint frame = output * task.step_whole + mul_hi((ulong)output, task.step_part) +
                           (part < task.first_part);
        const uint input = columns.first_texel + bundle * columns.frames + frame;
        long place = task.origin - mul_hi(part, (ulong)task.unit);
        real4 total = 0, lost = 0;
        for (uint run = 0; run < task.taps; run += 32) {
            real4 sum = 0;
            for (uint tap = run; tap < min(run + 32, task.taps); ++tap, place += task.unit) {
                // Before the first cubic is past the last, once unsigned, and there lies a zero.
                const real4 c = TEXEL(b, min((uint)(place >> CUBIC_BITS), task.cubics));
                const real t = (uint)(place >> (CUBIC_BITS - 32)) * (real)0x1p-32F - (real)0.5F;
                const real h = MAD(MAD(MAD(c.w, t, c.z), t, c.y), t, c.x);
                sum = MAD((real4)h, TEXEL(a, input + tap), sum);
            }
            ADD_EXACTLY(real4, total, lost, sum);
        }
        total *= task.unit / ((real)one * task.density);
        for (uint row = 4 * bundle; row < min(4 * bundle + 4, columns.rows); ++row)
            store_sample(w, task.out, row, task.frames.begin + output, lane_of(total, row));
    }
}
