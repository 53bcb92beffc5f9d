// The convolver's sums. Each has a fixed order, and none uses an atomic.

// Of four bins: the real parts, and then the imaginary ones.
float8 product_of(float4 h_re, float4 h_im, float4 re, float4 im) {
    return (float8)(MAD(h_re, re, -h_im * im), MAD(h_re, im, h_im * re));
}

// A group takes a piece of an output. Eight items take a term, and a long sum goes several ways.
KERNEL(multiply, MultiplyTask) {
    local float8 parts[LOCAL_FLOATS / 8 < 128 ? LOCAL_FLOATS / 8 : 128];
    LOAD_TASK(MultiplyTask);
    const uint piece = (task.first_item + group) / task.outputs,
               output = (task.first_item + group) % task.outputs;
    global const uint* rows = (global const uint*)w + task.paths.rows + output;
    const uint ways = clamp((rows[1] - rows[0]) / 8, 1U, (uint)(sizeof parts / sizeof(float8) / 8));
    FOR_ITEMS(item, 0, 8 * ways) {
        float8 total = 0, lost = 0;
        for (uint i = rows[0] + item / 8; i < rows[1]; i += ways) {
            const uint3 term = vload3(i, (global const uint*)w + task.paths.terms);
            const uint input = term.x, age = term.y;
            if (age >= task.ages) continue;
            const uint slot = task.newest_slot - age + (task.newest_slot < age ? task.slots : 0);
            const uint taps =
                task.paths.values + (piece * task.paths.indices + term.z) * 16 + item % 8;
            global const float4* spectrum =
                (global const float4*)x + task.spectra / 4 +
                (((ulong)piece * task.inputs + input) * task.slots + slot) * 16 + item % 8;
            ADD_EXACTLY(float8, total, lost,
                        product_of(TEXEL(b, taps), TEXEL(b, taps + 8), spectrum[0], spectrum[8]));
        }
        parts[item] = total;
    }
    BARRIER();
    FOR_ITEMS(four, 0, 8) {
        float8 sum = parts[four];
        for (uint way = 1; way < ways; ++way) sum += parts[8 * way + four];
        global float4* to =
            (global float4*)x + (task.sums + 2L * output * task.size) / 4 + piece * 8 + four;
        to[0] = sum.lo;
        to[task.size / 4] = sum.hi;
    }
    END_TOGETHER();
}

// A group takes an output, and an item one frame of some of its paths.
KERNEL(output, OutputTask) {
    local float parts[LOCAL_FLOATS < 512 ? LOCAL_FLOATS : 512];
    LOAD_TASK(OutputTask);
    global const uint* rows = (global const uint*)w + task.head.rows + group;
    const uint ways = clamp((rows[1] - rows[0]) / 2, 1U, (uint)(sizeof parts / sizeof(float) / 64));
    FOR_ITEMS(item, 0, ways * task.frames) {
        const long newest = task.newest + item % task.frames;
        const uint heard = clamp(newest + 1 - task.silence, 0L, 64L);
        float total = 0, lost = 0;
        for (uint i = rows[0] + item / task.frames; i < rows[1]; i += ways) {
            const uint3 term = vload3(i, (global const uint*)w + task.head.terms);
            const uint input = term.x, ring = input / 4 * task.ring_stride;
            float4 sum = 0;
            for (uint tap = 0; tap < term.y; tap += 4) {
#define PAST(age) \
    (age < heard ? lane_of(TEXEL(a, ring + (((uint)newest - (age)) & task.ring_mask)), input) : 0)
                const float4 past =
                    (float4)(PAST(tap), PAST(tap + 1), PAST(tap + 2), PAST(tap + 3));
                sum = MAD(TEXEL(b, task.head.values + term.z * 16 + tap / 4), past, sum);
            }
            ADD_EXACTLY(float, total, lost, (sum.x + sum.y) + (sum.z + sum.w));
        }
        parts[item] = total;
    }
    BARRIER();
    FOR_ITEMS(frame, 0, task.frames) {
        float sum = parts[frame];
        for (uint way = 1; way < ways; ++way) sum += parts[way * task.frames + frame];
#pragma unroll
        for (int level = 0; level < 8; ++level) {
            if (task.results[level] >= 0)
                sum += ((global const float*)
                            x)[task.results[level] + (long)group * task.strides[level] + frame];
        }
        store_faded(y, task.out, task.fade, group, task.position + frame, sum);
    }
    END_TOGETHER();
}

KERNEL(sum_spectra, SumTask) {
    LOAD_TASK(SumTask);
    const uint fours = task.size / 4;
    global const struct SumTerm* terms = (global const struct SumTerm*)w + task.first_term;
    FOR_TILE(item, group, (task.blocks.end - task.blocks.begin) * fours) {
        const long block = task.blocks.begin + item / fours;
        const uint four = item % fours;
        float8 total = 0, lost = 0;
        for (uint i = 0; i < task.terms; ++i) {
            const struct SumTerm term = terms[i];
            const int end = clamp(block + 1 - term.blocks.begin, 0L, term.partitions);
            for (int p = clamp(block + 1 - term.blocks.end, 0L, term.partitions); p < end; ++p) {
                const uint taps = term.taps + 2 * p * fours + four;
                const uint input =
                    term.input + 2 * (uint)(block - p - term.blocks.begin) * fours + four;
                ADD_EXACTLY(float8, total, lost,
                            product_of(TEXEL(a, taps), TEXEL(a, taps + fours), TEXEL(a, input),
                                       TEXEL(a, input + fours)));
            }
        }
        global float4* to = (global float4*)x + task.first_texel + 2 * item - four;
        to[0] = total.lo;
        to[fours] = total.hi;
    }
}

KERNEL(flag, FlagTask) {
    local int bad;
    LOAD_TASK(FlagTask);
    if (get_local_id(0) == 0) bad = 0;
    BARRIER();
    const long first = (long)group * task.size;
    FOR_ITEMS(i, 0, (uint)clamp(task.frames - first, 0L, (long)task.size)) {
        if (!isfinite(load_sample(w, task.in, 0, first + i))) atomic_or(&bad, 1);
    }
    BARRIER();
    if (get_local_id(0) == 0) x[task.first_flag + group] = bad;
    END_TOGETHER();
}
