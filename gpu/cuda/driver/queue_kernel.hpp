// The queue's own kernel, which brings input over or tells the host that a step has ended. One
// kernel does both, so that either keeps the other's way through the driver warm.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <span>

#include "engine/core/ring.hpp"

namespace sincline::detail::cuda {

/// As StageIo::fresh and its history.
struct FetchTask {
    Ring from{}, to{};
    FrameRange range{};
};

/// In mapped host memory.
struct QueueMailbox {
    static constexpr std::uint32_t most_fetches = 2048;

    alignas(128) std::uint32_t done;  ///< The last value that was signalled.
    alignas(128) FetchTask fetches[most_fetches];
};

// All need the context to be current.

/// [control]
void load_queue_kernel();

/// [worker] `on_device` is the device's view of the same tasks.
[[nodiscard]] cudaError_t launch_fetch(std::span<const FetchTask> tasks, const FetchTask* on_device,
                                       cudaStream_t stream);

/// [worker] Writes `value` to mapped host memory, once the host can see the stream's results.
[[nodiscard]] cudaError_t launch_signal(std::uint32_t* flag, std::uint32_t value,
                                        cudaStream_t stream);

}  // namespace sincline::detail::cuda
