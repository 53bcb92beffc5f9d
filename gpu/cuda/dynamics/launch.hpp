// The one kernel of gates, compressors and limiters. A thread block takes an instance.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <span>

#include "engine/processors/dynamics/job.hpp"

namespace sincline::detail::dynamics {

struct Task : Job {
    std::uint32_t first_tile = 0;  ///< Its first instance, among those of all tasks.
};

[[nodiscard]] inline std::int64_t instances_in(std::span<const Task> tasks) noexcept {
    return tasks.empty() ? 0 : tasks.back().first_tile + tasks.back().instances;
}

/// [control]
void load_kernel();

/// In launches of at most `most` instances. A single task need not be on the device.
[[nodiscard]] cudaError_t launch(std::span<const Task> tasks, const Task* on_device,
                                 std::int64_t most, cudaStream_t stream) noexcept;

}  // namespace sincline::detail::dynamics
