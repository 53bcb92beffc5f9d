// Scales audio by one factor, or live by one for each frame.

KERNEL(gain, GainTask) {
    LOAD_TASK(GainTask);
    const uint row = group % task.rows;
    const long first = task.frames.begin + (long)(group / task.rows) * GROUP_FRAMES;
    FOR_ITEMS(i, 0, (uint)min(task.frames.end - first, (long)GROUP_FRAMES)) {
        const long frame = first + i;
        const float sample = ((global const float*)w)[sample_index(task.in, row, frame)];
        store_sample(x, task.out, row, frame,
                     task.live ? sanitized(sample * load_sample(y, task.factors, 0, frame))
                               : sample * task.factor);
    }
}
