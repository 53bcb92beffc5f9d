// The tasks of the filter's kernels. See gpu/opencl/driver/tasks.h. A group takes FILTER_ITEMS.

/// As StatefulJob, from floats in `w` to `x`. An item is a row. The parameters are in `a`, the
/// state in `y` and the checkpoints in `z`.
struct LiveFilterTask {
    u32 first_group, rows;
    struct Audio in, out, parameters;
    struct Span heard, output;
    i64 begin;
    i64 state, from, checkpoints;  ///< In FilterStates.
    u32 fresh, from_checkpoint;
    u32 checkpoint_shift, checkpoint_mask;
    i32 kind, moving;  ///< So many parameters move, and the others are at `values`.
    float values[3], initial_values[3];
    float cycles[3];  ///< Their sum, which is exact in double.
    /// The host's is exact even where the device has no doubles.
    struct FloatSection initial;
};

/// One pass over a clip, from floats in `w` to `x`. An item is a thread of scan.h. The scratch
/// memory is `y`, and the state is in `z`.
struct ClipFilterTask {
    u32 first_group, rows;
    struct Audio in, out;
    struct Span heard, output;
    struct ScanSpan span;
    i64 scratch;              ///< In Integrators.
    i64 state, state_stride;  ///< In bytes.
    u32 fresh, has_state;
    u32 row_threads, level, down, upper_levels;
    struct ScanFilter filter;
};
