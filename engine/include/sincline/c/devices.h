// What this machine offers. Include <sincline/sincline.h>, which gives the conventions.
#ifndef SINCLINE_C_DEVICES_H
#define SINCLINE_C_DEVICES_H

#include <sincline/c/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The CPU, then the devices of CUDA and OpenCL. A back end with no device has one entry that says
/// why.
typedef struct sincline_devices sincline_devices;

/// The strings last as long as the list.
typedef struct sincline_device_info {
    size_t size;
    sincline_backend backend;
    int32_t index;  ///< Among the devices of its back end.
    int32_t available;
    int32_t is_gpu;  ///< OpenCL also offers CPUs, which `auto` never takes.
    const char* name;
    const char* detail;    ///< Its instruction set or limits, or why it is not available.
    int64_t memory_bytes;  ///< 0 if unknown.
} sincline_device_info;

/// [control] This loads their drivers, if there are any.
sincline_status sincline_devices_create(sincline_devices** devices);

/// [control]
void sincline_devices_destroy(sincline_devices* devices);

/// [any]
size_t sincline_devices_count(const sincline_devices* devices);

/// [control] Set `info->size` first.
sincline_status sincline_devices_get(const sincline_devices* devices, size_t index,
                                     sincline_device_info* info);

#ifdef __cplusplus
}
#endif

#endif
