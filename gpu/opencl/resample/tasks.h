// The tasks of the resampler's kernels. See gpu/opencl/driver/tasks.h.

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
