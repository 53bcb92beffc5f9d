// What all kernels share. The host defines DOUBLES, IMAGES, HALF and FUSED as 0 or 1.

#if DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double4 real4;
typedef double8 real8;
#define REAL_TYPE FLOAT64
#else
typedef float real;
typedef float4 real4;
typedef float8 real8;
#define REAL_TYPE FLOAT32
#endif

// Only these are fused, so the bits cannot depend on how a loop was unrolled. Where the hardware
// has no fma, its emulation would be a hundred times slower.
#pragma OPENCL FP_CONTRACT OFF
#if FUSED
#define MAD(a, b, c) fma(a, b, c)
#else
#define MAD(a, b, c) ((a) * (b) + (c))
#endif

#if IMAGES
#define SOURCE read_only image1d_buffer_t
#define TEXEL(source, index) read_imagef(source, (int)(index))
#elif HALF
#define SOURCE global const half*
#define TEXEL(source, index) vload_half4((uint)(index), source)
#else
#define SOURCE global const real4* restrict
#define TEXEL(source, index) (source)[(uint)(index)]
#endif

// For each function that takes a SOURCE: Mesa's Rusticl crashes on an image that is passed on.
#if IMAGES
#define INLINE __attribute__((always_inline))
#else
#define INLINE
#endif

#define KERNEL(name, Task)                                                                   \
    kernel void name(struct Task only, global const struct Task* list, uint count, SOURCE a, \
                     SOURCE b, global uchar* w, global uchar* x, global uchar* y, global uchar* z)

// Long work comes in several launches, and get_group_id() would leave out their offsets.
#define GROUP_ID ((uint)get_group_id(0) + (uint)(get_global_offset(0) / get_local_size(0)))

// Declares `task` and the `group` within it. A single task comes as an argument, which saves a
// copy. A launch with none only makes the driver load the kernel.
#define LOAD_TASK(Task)                                                    \
    if (count == 0) return;                                                \
    struct Task task = only;                                               \
    if (count > 1) {                                                       \
        uint first = 0;                                                    \
        for (uint left = count; left > 1;) {                               \
            const uint step = left / 2;                                    \
            const bool later = list[first + step].first_group <= GROUP_ID; \
            first += later ? step : 0;                                     \
            left = later ? left - step : step;                             \
        }                                                                  \
        task = list[first];                                                \
    }                                                                      \
    const uint group = GROUP_ID - task.first_group

// A group of any size shares out the items, so its size changes no result.
#define FOR_ITEMS(item, begin, end) \
    for (uint item = (begin) + get_local_id(0); item < (end); item += get_local_size(0))

#define FOR_TILE(item, tile, items) \
    FOR_ITEMS(item, (tile) * TILE_ITEMS, min((uint)((tile) + 1) * TILE_ITEMS, (uint)(items)))

// Keeps what each addition rounds away, so that thousands of terms lose nothing.
#define ADD_EXACTLY(Type, total, lost, value)  \
    do {                                       \
        const Type corrected = (value) - lost; \
        const Type next = total + corrected;   \
        lost = (next - total) - corrected;     \
        total = next;                          \
    } while (0)

#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// After a kernel's last barrier, PoCL 3.1 sends every item down the first one's branch.
#define END_TOGETHER() barrier(CLK_LOCAL_MEM_FENCE)

real lane_of(real4 texel, uint lane) {
    return lane & 2 ? (lane & 1 ? texel.w : texel.z) : (lane & 1 ? texel.y : texel.x);
}

bool holds(struct Span span, long frame) {
    return frame >= span.begin && frame < span.end;
}

real sanitized(real sample) {
    return fabs(sample) <= (real)MAX_SAMPLE ? sample : 0;
}
