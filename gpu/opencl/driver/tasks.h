// What the host tells each kernel. It is both C++ and OpenCL C, and holds no pointers: memory is a
// kernel's argument, and a task has offsets into it.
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
};

/// As ResampleJob: a ring in `a` and a FilterTable in `b` give audio in `w`. Ticks lie in `x`.
/// An item is one output of four channels.
struct FilterTask {
    u32 first_group, channels;
    u32 outputs, width;  ///< Silence follows the outputs, up to the width.
    struct Audio out;
    u32 rows[4];  ///< Of `out`, for the first four channels.
    i64 first_output, window;
    u32 ring, ring_stride, ring_mask;
    u32 phase, row;
    u32 row_stride, taps, knots, up, down, period, pieces;
    i64 trail;  ///< With PIECE_BITS after the point.
    i64 ticks;  ///< Negative if there are none.
    i64 tick_mask;
};

/// Clips in scratch memory. Column c is segment c / rows of row c % rows. Bundles of 4 * texels
/// columns follow each other, each frame by frame.
struct Columns {
    u32 first_texel, frames, texels;
    u32 rows, count;
    u32 tiles;  ///< Work groups for each bundle.
};

/// From `w` to columns in `x`. A group takes SPREAD_TEXELS.
struct SpreadTask {
    u32 first_group, mixed_rows;
    struct Columns columns;
    struct Audio in;
    struct Span heard;
    i64 first_frame, segment_frames;
};

/// From columns in `a` to `w`, with the taps in `b`. An item is an octet of outputs in 8 columns.
struct ProductTask {
    u32 first_group, periods;  ///< In a segment.
    struct Columns columns;
    struct Audio out;
    struct Span frames;
    i64 first_output;
    u32 period, period_inputs, octets, window;
};

/// The same for any ratio, with the filter as cubics in `b`. An item is one output of 4 columns.
struct InterpolateTask {
    u32 first_group, taps;
    struct Columns columns;
    struct Audio out;
    struct Span frames;
    u64 first_part, step_whole, step_part;  ///< Times in input frames, as in Fixed.
    i64 origin, unit;  ///< The first tap and the step to the next, with CUBIC_BITS after the point.
    u32 cubics, density;
};

/// The real part of bin n is float base + n / 32 * piece_stride + n % 32.
struct Bins {
    i64 base, piece_stride, to_imaginary;
};

/// From `w` to spectra in `x`, with the turns in `a`. A group takes a block of a row.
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

/// A response's or model's part in a crossfade. The first one stores its share, and the second adds
/// to that.
struct Share {
    i64 begin, frames;
    u32 fades, second;
};

/// As live::Output for one response: the history in `a` and the state in `x` give audio in `y`.
struct OutputTask {
    u32 first_group, frames;
    struct Paths head;
    struct Audio out;
    struct Share share;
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

/// One model of an amp::Job: from `w` to `x`, with the network in `y`, its matrices in `b`, and the
/// state in `z`. A group takes an instance.
struct AmpTask {
    u32 first_group, reset;
    struct Audio in, out;
    struct Span heard, run, output;
    struct Share share;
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
