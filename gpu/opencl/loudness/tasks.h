// The task of the loudness meter's kernel. See gpu/opencl/driver/tasks.h.

/// As EnergyJob: from `w` to `x`. A group takes one hop of a row.
struct EnergyTask {
    u32 first_group, rows;
    struct Audio in, out;
    struct Span heard, hops;
    i64 rate;
};
