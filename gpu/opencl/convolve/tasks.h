// The tasks of the convolver's kernels. See gpu/opencl/driver/tasks.h.

/// The real part of bin n is float base + n / 32 * piece_stride + n % 32.
struct Bins {
    i64 base, piece_stride, to_imaginary;
};

/// From `w` to spectra in `x`, with the twiddles in `a`. A group takes a block of a row.
struct ForwardTask {
    u32 first_group, size;
    struct Audio in;
    struct Span heard;
    struct Bins bins;
    i64 first_block, row_floats, slot_floats;
    u32 first_row, rows, first_slot, slots;
    u32 is_taps;
    u32 sanitized;  ///< As in MoveTask.
};

/// From spectra in `x`, which it spoils, to `w`. A group takes a block of a row.
struct InverseTask {
    u32 first_group, size;
    struct Audio out;
    struct Span frames;
    struct Bins bins;
    i64 first_block, rows;
};

/// As live::Weights, in texels of `b` and words of `w`.
struct Paths {
    u64 terms, rows;
    u32 values, indices;
};

/// As live::Multiply, with the state in `x`, counted in floats.
struct MultiplyTask {
    u32 first_group, first_item;
    struct Paths paths;
    i64 spectra, sums;
    u32 inputs, outputs, slots, newest_slot, ages, size;
};

/// As live::Output for one response: the history in `a` and the state in `x` give audio in `y`.
struct OutputTask {
    u32 first_group, frames;
    struct Paths head;
    struct Audio out;
    struct Crossfade fade;
    i64 position, newest, silence;
    i64 results[8];  ///< Negative for a level that adds nothing.
    u32 strides[8];
    u32 ring_stride, ring_mask;
};

/// As the Term of a ConvolveWave, in texels.
struct SumTerm {
    u32 input, taps;
    i64 partitions;
    struct Span blocks;
};

/// From spectra in `a` and terms in `w` to spectra in `x`. An item is four bins of a block.
struct SumTask {
    u32 first_group, size;
    struct Span blocks;
    u32 first_term, terms;
    i64 first_texel;
};

/// From `w` to a byte in `x` for each block, which a group takes.
struct FlagTask {
    u32 first_group, size;
    struct Audio in;
    i64 frames, first_flag;
};
