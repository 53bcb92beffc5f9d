// Shares a CUDA GPU between live audio and a model. <sincline/sincline.h> gives the conventions,
// and <sincline/partition.hpp> the details.
#ifndef SINCLINE_C_PARTITION_H
#define SINCLINE_C_PARTITION_H

#include <sincline/c/common.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sincline_partition_config {
    size_t size;
    int32_t device;  ///< Which GPU.
    /// The fewest multiprocessors to keep from the model. By default, what the engines need.
    int32_t keep;
} sincline_partition_config;

typedef struct sincline_partition {
    size_t size;
    void* model_stream;  ///< A cudaStream_t, which lasts until the process ends. Do not destroy it.
    int32_t model_multiprocessors;
    int32_t kept_multiprocessors;
} sincline_partition;

/// [control] Gives a stream whose kernels leave some multiprocessors free. Set `partition->size`
/// first.
sincline_status sincline_partition_gpu(const sincline_partition_config* config,
                                       sincline_partition* partition);

#ifdef __cplusplus
}
#endif

#endif
