// Finds out whether other work holds the GPU, by trying to run a block on each multiprocessor.
// A step's own time cannot tell that from a load that is too heavy.
#pragma once

#include <cstdint>
#include <memory>

#include "engine/core/os/wait.hpp"
#include "gpu/cuda/driver/context.hpp"

namespace sincline::detail::cuda {

class ContentionProbe {
public:
    /// [control] With the context current. No other work may use the stream.
    ContentionProbe(Context& context, cudaStream_t stream);

    /// [worker] With the context current, and none of the caller's work on the device. It takes
    /// 0.1 ms at most, and leaves its launch behind if that has not run by then.
    [[nodiscard]] cudaError_t run() noexcept;

    [[nodiscard]] bool ran_since(Clock::time_point time) const noexcept { return last_run_ > time; }

    /// Whether a run has reached less than half of the multiprocessors, or none in time.
    [[nodiscard]] bool held_since(Clock::time_point time) const noexcept {
        return last_held_ > time;
    }

private:
    /// How many multiprocessors the last launch ran on, or 0 until all of it has run.
    [[nodiscard]] int reached() const noexcept;

    int blocks_;
    cudaStream_t stream_;
    HostMemory answers_;  // from each block: its multiprocessor's number, counted from 1
    DeviceMemory mapping_;
    bool in_flight_ = false;
    Clock::time_point last_run_ = Clock::time_point::min();
    Clock::time_point last_held_ = Clock::time_point::min();
};

}  // namespace sincline::detail::cuda
