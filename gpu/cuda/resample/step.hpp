// What the live resampler and its kernels share. A step is a list of jobs that may run together.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "engine/processors/resample/job.hpp"

namespace sincline::detail::cuda {

inline constexpr std::uint32_t most_jobs = 2048;

/// One word, so that a resident kernel reads it whole across the bus.
struct Command {
    std::uint64_t instance : 8;  ///< Which resident kernel it is for. Any other one ends.
    std::uint64_t sequence : 16;
    std::uint64_t jobs : 12;
    std::uint64_t tiles : 28;  ///< Of the job that has most.
};

/// In mapped host memory. Each side writes its own cache lines.
struct Mailbox {
    alignas(128) std::uint64_t command;
    alignas(128) std::uint32_t done;  ///< The last sequence that finished.
    std::uint32_t ended;              ///< The last resident instance that ended.
    alignas(128) ResampleJob jobs[most_jobs];
};

/// In device memory.
struct Workspace {
    std::uint32_t finished_blocks;
    alignas(128) std::uint64_t command;  ///< From the resident kernel's first block to the others.
    alignas(128) ResampleJob jobs[most_jobs];
};

/// As the device sees them.
struct Channel {
    Mailbox* mailbox;
    Workspace* workspace;
    cudaStream_t stream;
    std::uint32_t multiprocessors;
};

/// [control]
void load_step_kernels();

/// Runs the mailbox's jobs from `first_job` on. `host_jobs` is the host's view of the same.
[[nodiscard]] cudaError_t launch_step(const Channel& channel, Command command,
                                      std::uint32_t first_job, const ResampleJob* host_jobs);

/// Starts a kernel that runs each command after `last`, until it is replaced or has been idle.
[[nodiscard]] cudaError_t launch_resident(const Channel& channel, Command last);

}  // namespace sincline::detail::cuda
