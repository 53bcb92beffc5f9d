// OpenCL with options of your own, or on your own context and queue. <sincline/sincline.h> gives
// the conventions, and <sincline/opencl.hpp> says what an address is there. All is [control].
#ifndef SINCLINE_C_OPENCL_H
#define SINCLINE_C_OPENCL_H

#include <sincline/c/array.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { SINCLINE_OPENCL_AUTO = 0, SINCLINE_OPENCL_IMAGES = 1, SINCLINE_OPENCL_BUFFERS = 2 };

typedef struct sincline_opencl_config {
    size_t size;
    void* queue;    ///< A cl_command_queue that keeps its order. Null makes a new context.
    int32_t index;  ///< Of the device, if there is no queue.
    int32_t path;
    int32_t half_weights;
    int32_t reserved;
} sincline_opencl_config;

/// A device with a number of its own, which any `device` member or location may name meanwhile.
typedef struct sincline_opencl sincline_opencl;

sincline_status sincline_opencl_create(const sincline_opencl_config* config,
                                       sincline_opencl** device);
void sincline_opencl_destroy(sincline_opencl* device);

sincline_status sincline_opencl_get_location(const sincline_opencl* device,
                                             sincline_location* location);

/// The cl_command_queue that a null stream stands for.
void* sincline_opencl_queue(const sincline_opencl* device);

/// Retains a cl_mem, and gives it addresses for a view or a result's buffer.
typedef struct sincline_opencl_shared sincline_opencl_shared;

sincline_status sincline_opencl_shared_create(const sincline_opencl* device, void* buffer,
                                              sincline_opencl_shared** shared);
void sincline_opencl_shared_destroy(sincline_opencl_shared* shared);
void* sincline_opencl_shared_address(const sincline_opencl_shared* shared);

/// The cl_mem that an address lies in, and how many bytes into it.
sincline_status sincline_opencl_memory(const void* address, void** buffer, size_t* offset);

#ifdef __cplusplus
}
#endif

#endif
