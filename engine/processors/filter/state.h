// What a filter carries from frame to frame. This file is both C++ and OpenCL C.

/// Each of the two integrators is the sum of a float and of what rounding took from it.
struct Integrators {
    float band, low, band_rest, low_rest;
};

/// What else a FilterState holds. With that, the kernel that wrote it goes on with the very bits
/// that it would have had with no cut. Any other goes on from `now`.
enum FilterExtra {  // NOLINT(performance-enum-size)
    extra_none,
    extra_exact,       ///< `doubles` is the same as `now`.
    extra_tile_start,  ///< `doubles` is the state where the CPU's unfinished tile began.
    extra_scan         ///< It is the start of a ScanState.
};

struct FilterState {
    struct Integrators now;
    unsigned doubles[4];
    unsigned extra, unused;
};

/// A GPU takes a clip in units at fixed positions: of 2^scan_tile_bits frames at level 0, and of
/// 2^scan_unit_bits units of the level below at each further one. The top level is one unit.
enum { scan_levels = 4, scan_tile_bits = 8, scan_unit_bits = 5 };  // NOLINT(performance-enum-size)

/// A clip's state. Each level has got as far as the last whole unit of the level below.
struct ScanState {
    struct FilterState common;
    struct Integrators running[scan_levels - 1];  ///< From level 1 up.
    struct Integrators sums[scan_levels - 1];     ///< What its unit's input alone has left so far.
};
