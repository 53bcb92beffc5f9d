// Blocks of audio to twisted spectra and back, as engine/processors/convolve/live_tasks.hpp
// describes. Stages that fit local memory run there, a tile at a time, and the rest in place.

#define TILE_BINS (LOCAL_FLOATS / 2)

float2 times(float2 p, float2 q) {
    return (float2)(MAD(p.x, q.x, -p.y * q.y), MAD(p.x, q.y, p.y * q.x));
}

// exp(sign i pi k / of), where `of` is a power of two.
INLINE float2 twiddle(SOURCE twiddles, uint k, uint of, float sign) {
    const float4 texel = TEXEL(twiddles, k << (clz(of) - clz((uint)TWIDDLES)));
    return (float2)(texel.x, sign * texel.y);
}

// Four bits at a time, from a table that fits a number.
uint reversed(uint index, uint size) {
    uint bits = 0;
    for (int i = 0; i < 4; ++i, index >>= 4)
        bits = bits << 4 | (0xF7B3D591E6A2C480UL >> 4 * (index & 15) & 15);
    return bits >> (clz(size) - 15);
}

float2 load_bin(global const float* memory, struct Bins bins, uint bin) {
    memory += bins.base + bin / 32 * bins.piece_stride + bin % 32;
    return (float2)(memory[0], memory[bins.to_imaginary]);
}

void store_bin(global float* memory, struct Bins bins, uint bin, float2 value) {
    memory += bins.base + bin / 32 * bins.piece_stride + bin % 32;
    memory[0] = value.x;
    memory[bins.to_imaginary] = value.y;
}

// Forward it splits time, and back it splits frequency, so neither needs a pass to reorder.
INLINE float4 butterfly(SOURCE twiddles, float2 p, float2 q, uint k, uint apart, bool back) {
    if (back) return (float4)(p + q, times(p - q, twiddle(twiddles, k, apart, 1)));
    q = times(q, twiddle(twiddles, k, apart, -1));
    return (float4)(p + q, p - q);
}

INLINE void stage_in_tile(SOURCE twiddles, local float2* tile, uint size, uint apart, bool back) {
    FOR_ITEMS(i, 0, size / 2) {
        const uint k = i & (apart - 1), at = 2 * i - k;
        const float4 pair = butterfly(twiddles, tile[at], tile[at + apart], k, apart, back);
        tile[at] = pair.lo;
        tile[at + apart] = pair.hi;
    }
}

INLINE void stage_in_place(SOURCE twiddles, global float* memory, struct Bins bins, uint size,
                           uint apart, bool back) {
    FOR_ITEMS(i, 0, size / 2) {
        const uint k = i & (apart - 1), at = 2 * i - k;
        const float4 pair = butterfly(twiddles, load_bin(memory, bins, at),
                                      load_bin(memory, bins, at + apart), k, apart, back);
        store_bin(memory, bins, at, pair.lo);
        store_bin(memory, bins, at + apart, pair.hi);
    }
}

KERNEL(forward, ForwardTask) {
    local float2 tile[TILE_BINS];
    LOAD_TASK(ForwardTask);
    const uint size = task.size, tile_size = min(size, (uint)TILE_BINS);
    const uint row = task.first_row + group % task.rows, block = group / task.rows;
    const long start = (task.first_block + block) * size;
    struct Bins bins = task.bins;
    bins.base += row * task.row_floats + (task.first_slot + block) % task.slots * task.slot_floats;
    for (uint first = 0; first < size; first += tile_size) {
        FOR_ITEMS(i, 0, tile_size) {
            const uint n = reversed(first + i, size);
            const float newer = load_mixed(w, task.in, task.heard, 1, row, start + n);
            // Taps carry the gain that a transform there and back needs.
            float2 value =
                task.is_taps
                    ? (float2)(ldexp(newer, (int)clz(size) - 31), 0)
                    : (float2)(load_mixed(w, task.in, task.heard, 1, row, start - size + n), newer);
            if (task.sanitized) value = (float2)(sanitized(value.x), sanitized(value.y));
            tile[i] = times(value, twiddle(a, n, 2 * size, 1));
        }
        BARRIER();
        for (uint apart = 1; apart < tile_size; apart *= 2) {
            stage_in_tile(a, tile, tile_size, apart, false);
            BARRIER();
        }
        FOR_ITEMS(i, 0, tile_size) store_bin((global float*)x, bins, first + i, tile[i]);
        BARRIER();
    }
    for (uint apart = tile_size; apart < size; apart *= 2) {
        stage_in_place(a, (global float*)x, bins, size, apart, false);
        BARRIER();
    }
}

KERNEL(inverse, InverseTask) {
    local float2 tile[TILE_BINS];
    LOAD_TASK(InverseTask);
    const uint size = task.size, tile_size = min(size, (uint)TILE_BINS);
    const long row = group % task.rows, start = (task.first_block + group / task.rows) * size;
    struct Bins bins = task.bins;
    bins.base += 2L * group * size;
    for (uint apart = size / 2; apart >= tile_size; apart /= 2) {
        stage_in_place(a, (global float*)x, bins, size, apart, true);
        BARRIER();
    }
    for (uint first = 0; first < size; first += tile_size) {
        FOR_ITEMS(i, 0, tile_size) tile[i] = load_bin((global const float*)x, bins, first + i);
        BARRIER();
        for (uint apart = tile_size / 2; apart > 0; apart /= 2) {
            stage_in_tile(a, tile, tile_size, apart, true);
            BARRIER();
        }
        FOR_ITEMS(i, 0, tile_size) {
            const uint n = reversed(first + i, size);
            if (holds(task.frames, start + n))
                store_sample(w, task.out, row, start + n,
                             times(tile[i], twiddle(a, n, 2 * size, -1)).y);
        }
        BARRIER();
    }
}
