// Audio that may lie on a GPU. <sincline/sincline.h> gives the conventions. All is [control].
#ifndef SINCLINE_C_ARRAY_H
#define SINCLINE_C_ARRAY_H

#include <sincline/c/common.h>

#ifdef __cplusplus
extern "C" {
#endif

struct DLManagedTensor;

/// Whose memory. The default is the host's, unless a member says otherwise.
typedef struct sincline_location {
    sincline_backend backend;
    int32_t device;
} sincline_location;

/// Sample (r, f) is number `r * row_stride + f * frame_stride` from `data`. A row is a channel of a
/// clip, or a stream of a bank. The shape has no defaults: a stride of 0 repeats a sample.
typedef struct sincline_array_view {
    const void* data;
    int64_t rows;
    sincline_frames frames;
    ptrdiff_t row_stride;
    ptrdiff_t frame_stride;
    sincline_location location;
    sincline_type type;
    int32_t reserved;
} sincline_array_view;

/// Of a tensor with shape (frames) or (rows, frames), which stays its owner's.
sincline_status sincline_array_view_of(const struct DLManagedTensor* tensor,
                                       sincline_array_view* view);

/// Shares ownership of a result. On a GPU, work may still be in flight: whatever is queued later on
/// the same stream sees the finished result.
typedef struct sincline_array sincline_array;

/// It never waits. With its last owner, device memory is freed in its stream's order.
void sincline_array_destroy(sincline_array* array);

/// Pointer, shape, type and device. The samples are yours to change.
sincline_status sincline_array_get_view(const sincline_array* array, sincline_array_view* view);

/// The size of the whole buffer that it lies in.
size_t sincline_array_buffer_bytes(const sincline_array* array);

/// Blocks until it is finished.
sincline_status sincline_array_wait(const sincline_array* array);

/// Makes another stream or queue wait for it, and keeps the memory until that is done with it.
sincline_status sincline_array_use_on(const sincline_array* array, void* stream);

/// Waits, and makes a new handle: to a copy, if it lies on a GPU.
sincline_status sincline_array_to_host(const sincline_array* array, sincline_array** host);

/// Shape (rows, frames), with no copy. The tensor is an owner too, until its deleter is called.
sincline_status sincline_array_to_dlpack(const sincline_array* array,
                                         struct DLManagedTensor** tensor);

#ifdef __cplusplus
}
#endif

#endif
