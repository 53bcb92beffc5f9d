// Shares a CUDA GPU between live audio and a model in the same process.
//
//     Engine engine{chain, {.channels = 1'024, .block_frames = 64, .backend = Backend::cuda}};
//     const GpuPartition partition = partition_gpu();
//     run_model(partition.model_stream);
//
// A running kernel gives way to no other, whatever their priorities. So the model gets a green
// context, in which its kernels never take the multiprocessors that the audio needs.
#pragma once

#include <sincline/array.hpp>

namespace sincline {

struct PartitionConfig {
    int device = 0;  ///< Which GPU.
    /// The fewest multiprocessors to keep from the model. With 0, copies of the engines on that GPU
    /// are timed, and enough are kept that together they take half of their shortest block. Banks
    /// are not counted, nor what has been swapped in.
    int keep = 0;
};

struct GpuPartition {
    /// A non-blocking cudaStream_t. Frameworks tie memory to a stream, so it lasts until the
    /// process ends, and must not be destroyed. Equal partitions share it.
    StreamHandle model_stream = nullptr;
    int model_multiprocessors = 0;
    int kept_multiprocessors = 0;  ///< Rounded up to a number that the GPU can split off.
};

/// [control] Call it once the engines are made, and while the model is idle. It confines only the
/// work on that stream. Throws BackendError without a GPU, or a toolkit and driver of CUDA 12.4,
/// and ConfigError if there is nothing to keep, or nothing left for the model.
[[nodiscard]] GpuPartition partition_gpu(const PartitionConfig& config = {});

}  // namespace sincline
