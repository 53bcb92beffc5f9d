// What the mel kernels are given.
#pragma once

#include <cuda_runtime_api.h>

#include "engine/processors/mel/job.hpp"
#include "gpu/cuda/driver/task_list.hpp"

namespace sincline::detail::cuda {

/// A tile is mel_tile_frames() of a job's items.
struct MelTask {
    std::uint32_t first_tile = 0;
    mel::Job job;
    /// With a clip's floor, the bits of each row's largest band before its log. They begin as 0.
    std::uint32_t* peaks = nullptr;
};

/// A power of two: as many as fit in shared memory, up to a load's worth.
[[nodiscard]] int mel_tile_frames(const mel::Tables& tables) noexcept;

// The context must be current.

void load_mel_kernels();

/// Computes so many of the list's tiles, from `first` on.
void launch_mel(const CarriedTasks<MelTask>& list, const mel::Tables& tables, std::uint32_t first,
                std::uint32_t tiles, cudaStream_t stream);

/// Once they all are.
void launch_clip_floor(const CarriedTasks<MelTask>& list, const mel::Tables& tables,
                       cudaStream_t stream);

}  // namespace sincline::detail::cuda
