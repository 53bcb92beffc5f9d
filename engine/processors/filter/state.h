// What a filter carries from frame to frame. This file is both C++ and OpenCL C.

/// Each of the two integrators is the sum of a float and of what rounding took from it.
#ifdef __cplusplus
struct alignas(16) Integrators {
#else
struct __attribute__((aligned(16))) Integrators {
#endif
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
    unsigned extra, unused[3];
};
