// Adds two branches, or multiplies them.

KERNEL(join, JoinTask) {
    LOAD_TASK(JoinTask);
    const uint row = group % task.rows;
    const long first = task.frames.begin + (long)(group / task.rows) * GROUP_FRAMES;
    FOR_ITEMS(i, 0, (uint)min(task.frames.end - first, (long)GROUP_FRAMES)) {
        const long frame = first + i;
        const float in = holds(task.in_heard, frame) ? load_sample(w, task.in, row, frame) : 0;
        const float side =
            holds(task.side_heard, frame) ? load_sample(y, task.side, row / task.share, frame) : 0;
        const float joined = task.multiplies ? in * side : in + side;
        store_sample(x, task.out, row, frame, task.live ? sanitized(joined) : joined);
    }
}
