// Filters: live, a frame at a time, and clips by a scan.

#define FOR_SHARE(item, items) \
    FOR_ITEMS(item, group* FILTER_ITEMS, min((group + 1) * FILTER_ITEMS, (uint)(items)))

float heard_sample(global const uchar* memory, struct Audio audio, struct Span heard, long row,
                   long frame) {
    return holds(heard, frame) ? ((global const float*)memory)[sample_index(audio, row, frame)] : 0;
}

float valid_or_zero(float sample) {
    return fabs(sample) <= MAX_SAMPLE ? sample : 0;
}

struct FloatSection designed(const struct LiveFilterTask* task, float3 values) {
    if (all(values == vload3(0, task->initial_values))) return task->initial;
    const real cycles = (real)task->cycles[0] + task->cycles[1] + task->cycles[2];
    return in_floats(
        section_of(task->kind, prewarped(cycles, values.x), values.y, root_of_gain(values.z)));
}

void save_state(global struct FilterState* to, struct Integrators state) {
    to->now = state;
    to->extra = extra_none;
}

KERNEL(filter_live, LiveFilterTask) {
    LOAD_TASK(LiveFilterTask);
    FOR_SHARE(row, task.rows) {
        global struct FilterState* const checkpoints = (global struct FilterState*)z + row;
        global struct FilterState* const memory = (global struct FilterState*)y + row;
        struct Integrators state =
            task.fresh ? settled_on(valid_or_zero(
                             heard_sample(w, task.in, task.heard, row, task.begin - 1)))
                       : (task.from_checkpoint ? checkpoints : memory)[task.from].now;
        float3 values = vload3(0, task.values);
        struct FloatSection section = designed(&task, values);
        for (long frame = task.begin; frame < task.output.end; ++frame) {
            if (task.moving > 0) {
                // A program with no probe never has images.
                global const float* const moving =
                    (global const float*)a + sample_index(task.parameters, 0, frame);
                const long stride = task.parameters.row_stride;
                const float3 now = (float3)(moving[0], task.moving > 1 ? moving[stride] : 0,
                                            task.moving > 2 ? moving[2 * stride] : 0);
                if (any(now != values)) section = designed(&task, values = now);
            }
            const float sample = valid_or_zero(heard_sample(w, task.in, task.heard, row, frame));
            const float result = valid_or_zero(output_of(section, state, sample));
            const long next = frame + 1;
            state = after_frame(section, state, sample);
            if (next % live_check_frames == 0) state = finite_or_silent(state);
            if (frame < task.output.begin) continue;
            store_sample(x, task.out, row, frame, result);
            if ((next & ((1L << task.checkpoint_shift) - 1)) != 0) continue;
            const long slot = (next >> task.checkpoint_shift) & task.checkpoint_mask;
            save_state(checkpoints + task.checkpoints + slot * task.rows, state);
        }
        save_state(memory + task.state, state);
    }
}

#define RUN_FRAMES 16

/// Neighbouring items are a tile apart, so each takes whole runs of aligned vectors where it can.
struct Integrators run_tile(const struct ClipFilterTask* task, global const uchar* w,
                            global uchar* x, uint row, struct ScanSpan frames,
                            struct Integrators state) {
    const struct FloatSection section = task->filter.section;
    for (long frame = frames.begin; frame < frames.end;) {
        const long from = sample_index(task->in, row, frame),
                   to = sample_index(task->out, row, frame);
        const bool writes = task->down && frame >= task->output.begin;
        const bool is_run = frame >= task->heard.begin &&
                            frame + RUN_FRAMES <= min(frames.end, task->heard.end) &&
                            (task->down ? writes && to % 4 == 0 : from % 4 == 0);
        if (!is_run) {
            const float sample = heard_sample(w, task->in, task->heard, row, frame++);
            if (writes) ((global float*)x)[to] = output_of(section, state, sample);
            state = after_tile_frame(section, state, sample);
            continue;
        }
        float run[RUN_FRAMES];
        for (int i = 0; i < RUN_FRAMES / 4; ++i) {
            vstore4(from % 4 == 0 ? ((global const float4*)w)[from / 4 + i]
                                  : vload4(i, (global const float*)w + from),
                    i, run);
        }
        for (int i = 0; i < RUN_FRAMES; ++i) {
            const float sample = run[i];
            run[i] = output_of(section, state, sample);
            state = after_tile_frame(section, state, sample);
        }
        for (int i = 0; writes && i < RUN_FRAMES / 4; ++i)
            ((global float4*)x)[to / 4 + i] = vload4(i, run);
        frame += RUN_FRAMES;
    }
    return state;
}

KERNEL(filter_clips, ClipFilterTask) {
    LOAD_TASK(ClipFilterTask);
    FOR_SHARE(item, task.rows * task.row_threads) {
        const uint row = item / task.row_threads, unit = item % task.row_threads;
        global struct Integrators* const scratch = (global struct Integrators*)y + task.scratch +
                                                   row * scratch_before(task.span, scan_levels - 1);
        if (task.upper_levels) {
            scan_upper_levels(scratch, task.span, task.level, &task.filter);
            continue;
        }
        if (task.level > 0) {
            scan_unit(scratch, task.span, task.level, unit, task.down,
                      task.filter.decays[task.level - 1]);
            continue;
        }
        global struct ScanState* const saved =
            task.has_state ? (global struct ScanState*)(z + task.state + row * task.state_stride)
                           : 0;
        const struct ScanSpan frames = tile_of_span(task.span, unit);
        struct Integrators state =
            begin_tile(scratch, task.span, unit, task.down, task.fresh ? 0 : saved,
                       heard_sample(w, task.in, task.heard, row, task.span.begin - 1));
        state = run_tile(&task, w, x, row, frames, state);
        end_tile(scratch, task.span, unit, task.down, saved, state);
    }
}
