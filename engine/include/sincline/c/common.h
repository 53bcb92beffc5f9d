// Errors, audio and conversions. Include <sincline/sincline.h>, which gives the conventions.
#ifndef SINCLINE_C_COMMON_H
#define SINCLINE_C_COMMON_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Anything but SINCLINE_OK is trouble. Later releases may add codes.
typedef int32_t sincline_status;
enum {
    SINCLINE_OK = 0,

    // With these, the call changed nothing.
    SINCLINE_WRONG_CHANNELS = 1,
    SINCLINE_INVALID_VIEW = 2,
    SINCLINE_OUTPUT_TOO_SMALL = 3,
    SINCLINE_FLUSHED = 4,
    SINCLINE_OUT_OF_RANGE = 5,
    SINCLINE_BAD_RATIO = 6,
    SINCLINE_INPUT_TOO_SMALL = 7,
    SINCLINE_BAD_PARAMETER = 9,
    SINCLINE_TOO_MANY_CHANGES = 10,
    SINCLINE_INVALID_ARGUMENT = 100,  ///< A null pointer, or an impossible `size`.

    /// The call did all its work, but faded over output that the worker had not returned in time.
    /// The stream goes on. Only an engine or bridge with SINCLINE_GUARANTEE_FADE gives it.
    SINCLINE_LOST = 8,

    // From [control] calls alone.
    SINCLINE_CONFIG_ERROR = 101,   ///< A setting is out of range.
    SINCLINE_BACKEND_ERROR = 102,  ///< A back end is absent or has failed.
    SINCLINE_FORMAT_ERROR = 103,   ///< Stored data is damaged, or comes from a later release.
    SINCLINE_OUT_OF_MEMORY = 104,
    SINCLINE_OTHER_ERROR = 105
};

/// [any] A sentence for people, in static storage.
const char* sincline_describe(sincline_status status);

/// [control] Why this thread's last failed [control] call failed, such as "channels is 0, but must
/// be from 1 to 1024". Never NULL. The next such failure on this thread overwrites it.
const char* sincline_last_error(void);

/// [any] The version of the library that is running, such as "0.1.0".
const char* sincline_version(void);

/// A count of frames, or a position in a stream. A frame is one sample for each channel.
typedef int64_t sincline_frames;

typedef int32_t sincline_backend;
enum {
    SINCLINE_BACKEND_AUTO = 0,
    SINCLINE_BACKEND_CPU = 1,
    SINCLINE_BACKEND_CUDA = 2,
    SINCLINE_BACKEND_OPENCL = 3
};

/// The default is float32, unless a member says otherwise.
typedef int32_t sincline_type;
enum {
    SINCLINE_TYPE_DEFAULT = 0,
    SINCLINE_TYPE_FLOAT32 = 1,
    SINCLINE_TYPE_FLOAT64 = 2,
    SINCLINE_TYPE_FLOAT16 = 3,
    SINCLINE_TYPE_BFLOAT16 = 4,
    SINCLINE_TYPE_INT8 = 5,
    SINCLINE_TYPE_UINT8 = 6,
    SINCLINE_TYPE_INT16 = 7,
    SINCLINE_TYPE_UINT16 = 8,
    SINCLINE_TYPE_INT32 = 9,
    SINCLINE_TYPE_UINT32 = 10,
    SINCLINE_TYPE_MULAW = 11,
    SINCLINE_TYPE_ALAW = 12
};

/// [any] The size of one sample, or 0 for an unknown type.
size_t sincline_sample_bytes(sincline_type type);

/// Audio for a stream to read, such as {.data = samples, .channels = 2, .frames = 64}.
/// A null pointer to one means no frames.
typedef struct sincline_input {
    const void* data;    ///< Interleaved, if both strides are 0.
    const void* planes;  ///< Or, with neither data nor strides, a pointer for each channel.
    sincline_frames frames;
    int32_t channels;
    sincline_type type;  ///< float32 or float64.
    /// Sample (c, f) is number `c * channel_stride + f * frame_stride` from `data`.
    ptrdiff_t channel_stride;
    ptrdiff_t frame_stride;
} sincline_input;

/// Room for a stream to write in. The members are as in sincline_input.
typedef struct sincline_output {
    void* data;
    const void* planes;
    sincline_frames frames;
    int32_t channels;
    sincline_type type;
    ptrdiff_t channel_stride;
    ptrdiff_t frame_stride;
} sincline_output;

/// What a call did. A pointer to one may be NULL.
typedef struct sincline_progress {
    sincline_frames consumed;  ///< Read from the start of the input.
    sincline_frames produced;  ///< Written to the start of the output.
} sincline_progress;

typedef int32_t sincline_quality;
enum {
    SINCLINE_QUALITY_DEFAULT = 0,  ///< High.
    SINCLINE_QUALITY_FAST = 1,     ///< Passband 80%, junk below -90 dB.
    SINCLINE_QUALITY_HIGH = 2,     ///< Passband 93%, junk below -125 dB.
    SINCLINE_QUALITY_BEST = 3      ///< Passband 97%, junk below -170 dB.
};

typedef int32_t sincline_phase;
enum { SINCLINE_PHASE_LINEAR = 0, SINCLINE_PHASE_MINIMUM = 1 };

/// A stream's sample-rate conversion.
typedef struct sincline_spec {
    size_t size;
    int64_t in_rate;   ///< Hz. Required.
    int64_t out_rate;  ///< Hz. Required.
    sincline_quality quality;
    sincline_phase phase;
    /// The range in which out / in may be moved later. By default the ratio is fixed.
    double least_ratio;
    double most_ratio;
} sincline_spec;

/// Asks for a true zero, in those members whose default is something else.
#define SINCLINE_NONE (-1.0)

#ifdef __cplusplus
}
#endif

#endif
