// The task of the gain's kernel. See gpu/opencl/driver/tasks.h.

/// As GainJob: from floats in `w` to `x`. A group takes GROUP_FRAMES of a row.
struct GainTask {
    u32 first_group, rows;
    struct Audio in, out;
    struct Span frames;
    struct Audio factors;  ///< In `y`, if it is `live`.
    u32 live;
    float factor;
};
