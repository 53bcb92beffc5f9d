// Sums an instance's channels into each of its outputs.

KERNEL(mix_channels, MixTask) {
    LOAD_TASK(MixTask);
    const uint row = group % task.rows;
    const uint first_row = row / task.outputs * task.inputs;
    const uint first_entry = row % task.outputs * task.inputs;
    const long first = task.frames.begin + (long)(group / task.rows) * GROUP_FRAMES;
    FOR_ITEMS(i, 0, (uint)min(task.frames.end - first, (long)GROUP_FRAMES)) {
        const long frame = first + i;
        float sum = 0;
        for (uint input = 0; input < task.inputs; ++input) {
            const float factor =
                ((global const float*)y)[sample_index(task.matrix, first_entry + input, frame)];
            const float heard =
                ((global const float*)w)[sample_index(task.in, first_row + input, frame)];
            if (factor != 0) sum = MAD(factor, heard, sum);
        }
        store_sample(x, task.out, row, frame, task.live ? sanitized(sum) : sum);
    }
}
