// A work group takes one instance through the steps of a tiled network
// (engine/processors/amp/tiles.hpp). An item is eight channels of one frame.

#define CHUNK_FRAMES (LOCAL_FLOATS / 32 < 64 ? LOCAL_FLOATS / 32 : 64)

global float* frame_at(global float* state, struct Track track, uint position) {
    return state + track.offset + (position & track.mask) * track.stride;
}

// Channels that the track lacks are 0.
float8 gather(global float* state, struct Track track, uint position, int first) {
    global const float* from = frame_at(state, track, position) + first;
    const int left = track.channels - first;
    if (left >= 8) return vload8(0, from);
#define CHANNEL(c) (left > c ? from[c] : 0)
    return (float8)(CHANNEL(0), CHANNEL(1), CHANNEL(2), CHANNEL(3), CHANNEL(4), CHANNEL(5),
                    CHANNEL(6), 0);
}

void scatter(global float* state, struct Track track, uint position, int first, float8 values) {
    global float* to = frame_at(state, track, position) + first;
    const int left = track.channels - first;
    if (left >= 8) {
        vstore8(values, 0, to);
        return;
    }
    for (int c = 0; c < left; ++c) to[c] = lane_of(c < 4 ? values.lo : values.hi, c);
}

INLINE float row_times(SOURCE matrices, uint texel, float8 in) {
    const float4 parts = MAD(TEXEL(matrices, texel + 1), in.hi, TEXEL(matrices, texel) * in.lo);
    return (parts.x + parts.y) + (parts.z + parts.w);
}

// The tile begins at that float.
INLINE float8 tile_times(SOURCE matrices, uint tile, float8 in) {
#define ROW(o) row_times(matrices, tile / 4 + 2 * o, in)
    return (float8)(ROW(0), ROW(1), ROW(2), ROW(3), ROW(4), ROW(5), ROW(6), ROW(7));
}

float8 exact_tanh(float8 v) {
    v = clamp(v, -TANH_END, TANH_END);
    const float8 u = v * v;
#define POLYNOMIAL(c1, c2, c3, c4) \
    MAD(MAD(MAD(MAD(u, (float8)c4, (float8)c3), u, (float8)c2), u, (float8)c1), u, (float8)1)
    return POLYNOMIAL(P1, P2, P3, P4) * v / POLYNOMIAL(Q1, Q2, Q3, Q4);
}

float8 sigmoid(float8 v) {
    return v < SIGMOID_END ? (float8)0 : exact_tanh(0.5F * v) * 0.5F + 0.5F;
}

float8 shape(float8 v, global const struct Step* step, global const float* slopes) {
    const float8 size = fabs(v), square = v * v;
    switch (step->curve) {
        case TANH:
            return exact_tanh(v);
        case LEAKY:
            return v > 0 ? v : v * vload8(0, slopes);
        case LEAKY_CLAMP:
            return v < step->low    ? (v - step->low) * step->low_slope + step->low
                   : v > step->high ? (v - step->high) * step->high_slope + step->high
                                    : v;
        case SIGMOID:
            return sigmoid(v);
        case SILU:
            return v * sigmoid(v);
        case HARDSWISH:
            return v * clamp(v * (1.0F / 6) + 0.5F, 0.0F, 1.0F);
        case SOFTSIGN:
            return v / (1 + size);
        case ROUGH_TANH:
            return v * ((size * ROUGH_R + ROUGH_Q) * square + (ROUGH_P * size + ROUGH_P)) /
                   ((ROUGH_S + square) * (square * ROUGH_U + size) + ROUGH_S);
        default:
            return v;
    }
}

int tiles_of(global const struct Step* step, global const struct Step* stack) {
    return ((stack ? step->in.channels : step->out.channels) + 7) / 8;
}

// All of a plain step, or if it is a layer of a `stack`, all up to its activation.
INLINE float8 run_step(SOURCE matrices, global const float* network, global float* state,
                       global const struct Step* step, global const struct Step* stack,
                       uint position, int first) {
    const int width = 8 * tiles_of(step, stack);
    global const float* rows = network + step->weights + first;
    float8 value;
    if (stack || step->kind == CONV) {
        value = vload8(0, rows);
        value += stack ? vload8(0, rows + width) * *frame_at(state, stack->side, position)
                       : gather(state, step->add, position, first);
        uint tile = step->weights + (stack ? 4 : 1) * width + 8 * first;
        for (int tap = 0; tap < step->taps + (stack ? 0 : 1); ++tap) {
            const struct Track from = tap < step->taps ? step->in : step->side;
            const uint at = position - (tap < step->taps ? tap * step->dilation : 0);
            for (int channel = 0; channel < from.channels; channel += 8, tile += 8 * width)
                value += tile_times(matrices, tile, gather(state, from, at, channel));
        }
    } else {
        value = gather(state, step->in, position, first);
    }
    if (stack || step->kind == ACTIVATE) {
        value = shape(value, step, stack ? rows + 2 * width : rows);
        const struct Track sum = stack ? stack->sum : step->sum;
        const struct Track add = stack && stack != step ? sum : step->add;
        scatter(state, sum, position, first, value + gather(state, add, position, first));
    } else if (step->kind != CONV) {
        const float8 side = gather(state, step->side, position, first);
        const float8 add = gather(state, step->add, position, first);
        value = MAD(value, side, step->kind == SCALE ? add : add * (1 - side));
    }
    return value;
}

void settle(global const float* network, global const struct History* histories, int count,
            global float* state) {
    for (int i = 0; i < count; ++i) {
        const struct Track track = histories[i].track;
        FOR_ITEMS(at, 0, (track.mask + 1) * track.stride)
        state[track.offset + at] = network[histories[i].settled + at % track.stride];
    }
}

bool is_bad(global const uchar* w, const struct AmpTask* task, long first_input, long frame) {
    bool bad = false;
    for (uint c = 0; c < task->inputs; ++c) {
        const float sample = load_mixed(w, task->in, task->heard, 1, first_input + c, frame);
        bad = bad || sanitized(sample) != sample;
    }
    return bad;
}

// As amp::Job's.
void mark_bad_samples(global const uchar* w, global uchar* x, const struct AmpTask* task,
                      long first_input, long first_output) {
    const struct Span output = task->output;
    if (task->memory == 0 || output.begin == output.end) return;
    for (long frame = output.begin - (task->memory - 1) + (long)get_local_id(0); frame < output.end;
         frame += get_local_size(0)) {
        if (!is_bad(w, task, first_input, frame)) continue;
        const long last = min(frame + task->memory, output.end);
        for (long at = frame; at < last && (at == frame || !is_bad(w, task, first_input, at));
             ++at) {
            for (uint c = 0; c < task->outputs && at >= output.begin; ++c)
                store_sample(x, task->out, first_output + c, at, NAN);
        }
    }
}

KERNEL(amp, AmpTask) {
    local float8 activated[4 * CHUNK_FRAMES];
    LOAD_TASK(AmpTask);
    global const float* network = (global const float*)y;
    global const struct Header* header = (global const struct Header*)y;
    global const struct Step* steps = (global const struct Step*)(header + 1);
    global float* state = (global float*)z + task.state + group * task.state_stride;
    const long first_input = (long)group * task.inputs, first_output = (long)group * task.outputs;

    if (task.reset)
        settle(network, (global const struct History*)(steps + header->steps), header->histories,
               state);
    FOR_ITEMS(i, 0, task.fade.second ? 0 : (uint)(task.output.end - task.output.begin)) {
        for (uint c = 0; c < task.outputs && !holds(task.run, task.output.begin + i); ++c)
            store_sample(x, task.out, first_output + c, task.output.begin + i, 0);
    }
    BARRIER();
    for (long begin = task.run.begin; begin < task.run.end; begin += CHUNK_FRAMES) {
        const uint frames = min(task.run.end - begin, (long)CHUNK_FRAMES);
        FOR_ITEMS(item, 0, frames * task.inputs) {
            const long frame = begin + item % frames;
            const float sample =
                load_mixed(w, task.in, task.heard, 1, first_input + item / frames, frame);
            frame_at(state, header->input, frame)[item / frames] =
                sanitized(sample) * task.input_gain;
        }
        BARRIER();
        for (int index = 0, stack_begin = 0; index < header->steps; ++index) {
            global const struct Step* step = steps + index;
            if (step->layers != 0) stack_begin = index;
            global const struct Step* stack =
                index < stack_begin + steps[stack_begin].layers ? steps + stack_begin : 0;
            const uint tiles = tiles_of(step, stack);
            FOR_ITEMS(item, 0, frames * tiles) {
                const uint position = begin + item % frames, first = item / frames * 8;
                const float8 value = run_step(b, network, state, step, stack, position, first);
                if (stack) {
                    activated[item] = value;
                } else {
                    scatter(state, step->out, position, first, value);
                }
            }
            BARRIER();
            FOR_ITEMS(item, 0, stack && step->out.channels != 0 ? frames * tiles : 0) {
                const uint position = begin + item % frames, first = item / frames * 8,
                           width = 8 * tiles;
                const uint bias = step->weights + 3 * width,
                           matrix = bias + width + step->taps * width * width;
                float8 value =
                    gather(state, step->in, position, first) + vload8(0, network + bias + first);
                for (uint from = 0; from < tiles; ++from)
                    value += tile_times(b, matrix + 8 * (from * width + first),
                                        activated[from * frames + item % frames]);
                scatter(state, step->out, position, first, value);
            }
            BARRIER();
        }
        FOR_ITEMS(item, 0, frames * task.outputs) {
            const long frame = begin + item % frames;
            if (!holds(task.output, frame)) continue;
            const float value = frame_at(state, header->output, frame)[item / frames];
            store_faded(x, task.out, task.fade, first_output + item / frames, frame,
                        value * task.output_gain - task.offset);
        }
        BARRIER();
    }
    mark_bad_samples(w, x, &task, first_input, first_output);
    END_TOGETHER();
}
