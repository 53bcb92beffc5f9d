// The tasks of the amp's kernel. See gpu/opencl/driver/tasks.h.

/// One model of an amp::Job: from `w` to `x`, with the network in `y`, its matrices in `b`, and the
/// state in `z`. A group takes an instance.
struct AmpTask {
    u32 first_group, reset;
    struct Audio in, out;
    struct Span heard, run, output;
    struct Crossfade fade;
    i64 state, state_stride;  ///< In floats.
    i64 memory;               ///< As in amp::Job.
    u32 inputs, outputs;
    float input_gain, output_gain, offset, unused;
};

// These mirror engine/processors/amp/tiles.hpp.

struct Track {
    u32 offset, stride, mask;
    i32 channels;
};

struct Step {
    struct Track in, side, add, out, sum;
    u8 kind;
    i32 layers, taps, dilation;
    u32 weights;
    u8 curve;
    float low, high, low_slope, high_slope;
    u32 unused[2];
};

struct History {
    struct Track track;
    u32 settled, unused[3];
};

struct Header {
    struct Track input, output;
    i32 steps, histories, unused[2];
};
