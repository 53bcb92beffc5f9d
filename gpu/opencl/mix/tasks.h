// The task of the mix's kernel. See gpu/opencl/driver/tasks.h.

/// As MixJob: from `w` to `x`, by the matrix in `y`. A group takes GROUP_FRAMES of a row.
struct MixTask {
    u32 first_group, rows;
    struct Audio in, out, matrix;
    struct Span frames;
    u32 inputs, outputs;
    u32 live, unused;
};
