// Sums the squares of each hop.

long hop_begin(long hop, long rate) {
    return (hop * rate + HOPS_PER_SECOND - 1) / HOPS_PER_SECOND;
}

KERNEL(sum_energy, EnergyTask) {
    local float sums[PARTIAL_SUMS];
    LOAD_TASK(EnergyTask);
    const uint row = group % task.rows;
    const long hop = task.hops.begin + group / task.rows;
    const long begin = max(hop_begin(hop, task.rate), task.heard.begin);
    const long end = min(hop_begin(hop + 1, task.rate), task.heard.end);
    FOR_ITEMS(i, 0, PARTIAL_SUMS) {
        float sum = 0;
        for (long frame = begin + i; frame < end; frame += PARTIAL_SUMS) {
            const float sample = ((global const float*)w)[sample_index(task.in, row, frame)];
            sum = MAD(sample, sample, sum);
        }
        sums[i] = sum;
    }
    BARRIER();
    FOR_ITEMS(only_item, 0, 1) {
        float sum = 0;
        for (uint i = 0; i < PARTIAL_SUMS; ++i) sum += sums[i];
        store_sample(x, task.out, row, hop, sum);
    }
    END_TOGETHER();
}
