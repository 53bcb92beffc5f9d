// The task of the kernel that joins branches. See gpu/opencl/driver/tasks.h.

/// As JoinJob: from floats in `w` and `y` to `x`. A group takes GROUP_FRAMES of a row.
struct JoinTask {
    u32 first_group, rows;
    struct Audio in, side, out;
    struct Span in_heard, side_heard, frames;
    u32 share, multiplies, live, unused;
};
