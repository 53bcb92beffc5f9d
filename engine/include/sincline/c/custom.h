// Parameters, and processors of your own. <sincline/sincline.h> gives the conventions, and
// <sincline/custom.hpp> the rules that a processor must keep.
#ifndef SINCLINE_C_CUSTOM_H
#define SINCLINE_C_CUSTOM_H

#include <sincline/c/engine.h>

#ifdef __cplusplus
extern "C" {
#endif

/// What one call computes: `frames` of output for each instance. All that it points to lies on the
/// device that runs it. Later releases may add members at its end.
typedef struct sincline_block {
    /// Frame f of input c of instance i is `inputs[(i * input_channels + c) * input_stride + f]`,
    /// for f from -history_frames up to frames + lookahead_frames.
    const float* inputs;
    float* outputs;  ///< Likewise. Write all `frames` of each.
    /// Parameter p at frame f is `parameters[p * parameter_stride + f * parameter_step]`.
    const float* parameters;
    void* states;           ///< That of instance i lies `i * state_stride` bytes on.
    const void* constants;  ///< Like each state, it is aligned to 16 bytes.
    ptrdiff_t input_stride;
    ptrdiff_t output_stride;
    ptrdiff_t parameter_stride;
    ptrdiff_t parameter_step;
    ptrdiff_t state_stride;
    sincline_frames position;  ///< Of frame 0, in the stream or clip. It may be negative.
    sincline_frames frames;    ///< At least 1.
    int32_t instances;
    int32_t input_channels;  ///< Of one instance.
    int32_t output_channels;
    int32_t reserved;
} sincline_block;

typedef void (*sincline_cpu_function)(const sincline_block* block, void* user);

/// Launches on `stream`, a cudaStream_t, and returns the cudaError_t.
typedef int32_t (*sincline_cuda_function)(const sincline_block* block, void* stream, void* user);

typedef void (*sincline_release_function)(void* user);

typedef struct sincline_parameter {
    size_t size;
    const char* name;
    double glide_seconds;  ///< By default 0.02, or SINCLINE_NONE.
    float initial;
    float least;  ///< If both are 0, it may be any finite number.
    float most;
    int32_t reserved;
} sincline_parameter;

typedef struct sincline_custom_spec {
    size_t size;
    int64_t rate;     ///< Hz. Required.
    int32_t inputs;   ///< Of one instance. By default 1.
    int32_t outputs;  ///< Likewise.
    sincline_frames history_frames;
    sincline_frames lookahead_frames;
    sincline_frames tail_frames;
    size_t state_bytes;         ///< Of one instance.
    const void* initial_state;  ///< By default zeros.
    const void* constants;
    size_t constant_bytes;
    const sincline_parameter* parameters;  ///< Each has the `size` of the first.
    size_t parameter_count;
    sincline_cpu_function cpu;  ///< Required.
    sincline_cuda_function cuda;
    void* user;  ///< Given to each function.
    /// Called once, when nothing uses the processor any more. Not if it could not be made.
    sincline_release_function release;
} sincline_custom_spec;

/// [control] It copies all that `spec` points to, but for `user`.
sincline_status sincline_processor_create_custom(const sincline_custom_spec* spec,
                                                 sincline_processor** processor);

/// [any]
int32_t sincline_processor_parameter_count(const sincline_processor* processor);

/// [any] Set `parameter->size` first. The name lives as long as the processor.
sincline_status sincline_processor_get_parameter(const sincline_processor* processor, int32_t index,
                                                 sincline_parameter* parameter);

#ifdef __cplusplus
}
#endif

#endif
