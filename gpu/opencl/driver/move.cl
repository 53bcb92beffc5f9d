// Audio from one type and layout to another.

KERNEL(move, MoveTask) {
    LOAD_TASK(MoveTask);
    const uint row = group % task.rows;
    const long first = task.frames.begin + (long)(group / task.rows) * MOVED_FRAMES;
    const bool same = task.from.type == task.to.type && task.mixed_rows == 1 && !task.sanitized;
    const int bytes = bytes_of(task.to.type);
    FOR_ITEMS(i, 0, (uint)min(task.frames.end - first, (long)MOVED_FRAMES)) {
        const long frame = first + i;
        if (same && holds(task.heard, frame)) {
            store_bits(x, bytes, sample_index(task.to, row, frame),
                       load_bits(w, bytes, sample_index(task.from, row, frame)));
        } else {
            const real value = load_mixed(w, task.from, task.heard, task.mixed_rows, row, frame);
            const float glide = max(task.glide_frames - (frame - task.frames.begin), 0L);
            const real gain = task.gain + task.gain_slope * glide;
            store_sample(x, task.to, row, frame,
                         task.sanitized ? sanitized(sanitized(value) * gain) : value);
        }
    }
}
