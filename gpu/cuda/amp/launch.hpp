// Launches the amp kernel, in which a warp plays one instance.
#pragma once

#include <cuda_runtime_api.h>

#include <span>

#include "engine/processors/amp/job.hpp"

namespace sincline::detail::cuda {

/// The warps that a multiprocessor holds at once.
inline constexpr int amp_warps = 16;

struct AmpLaunch {
    /// On the device. It may be null for a single job, which then travels with the launch.
    const amp::Job* jobs = nullptr;
    std::int64_t warps = 0;  ///< Each takes one item.
    /// For a batch: as in its Pass, and each warp's state.
    std::int64_t first_item = 0;
    FrameRange frames{};
    std::byte* scratch = nullptr;
    std::size_t scratch_stride = 0;
};

/// [control] A lazy load may wait for the whole device.
void load_amp_kernel();

/// [worker] `jobs` is the host's copy, with their items numbered.
[[nodiscard]] cudaError_t launch_amps(std::span<const amp::Job> jobs, const AmpLaunch& launch,
                                      cudaStream_t stream);

/// [control] Job::mark_bad_samples(), for the items of a batch's launch once they have played.
[[nodiscard]] cudaError_t launch_marking(std::span<const amp::Job> jobs, const AmpLaunch& launch,
                                         cudaStream_t stream);

}  // namespace sincline::detail::cuda
