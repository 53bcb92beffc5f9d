// A task is what the host tells a kernel. This file and each processor's tasks.h are both C++ and
// OpenCL C, and hold no pointers: memory is a kernel's argument, and a task has offsets into it.
//
// A kernel has the sources `a` and `b`, which are images or buffers of texels, and the buffers `w`
// to `z`. Each task begins with the first of its work groups in the launch.

/// Sample (row, frame) is number base + row * row_stride + ((frame - origin) & mask) *
/// frame_stride. If it is `packed`, each four rows share their texels, and row_stride is from one
/// four to the next.
struct Audio {
    i64 base, row_stride, frame_stride, origin, mask;
    i32 type, packed;
};

struct Span {
    i64 begin, end;
};

/// From `w` to `x`. A group takes MOVED_FRAMES of a row.
struct MoveTask {
    u32 first_group, rows;
    struct Audio from, to;
    struct Span heard;  ///< The rest is silent.
    struct Span frames;
    u32 mixed_rows;
    u32 sanitized;  ///< A sample that is not finite, or is huge, becomes 0.
    /// With that, as in BankGain, from the first of `frames`.
    float gain, gain_slope;
    i64 glide_frames;
};

/// One plan's part in a crossfade. The first one stores its share, and the second adds
/// to that.
struct Crossfade {
    i64 begin, frames;
    u32 fades, second;
};
