// The queue's own two kernels. All need the context to be current.
#pragma once

#include "engine/core/ratio.hpp"
#include "engine/device/stage_io.hpp"
#include "gpu/cuda/driver/task_bundle.hpp"

namespace sincline::detail::cuda {

/// Brings StageIo::fresh over.
struct FetchTask {
    static constexpr std::uint32_t item_samples = 256;

    Ring from, to;
    FrameRange range;

    [[nodiscard]] constexpr std::uint32_t items() const noexcept {
        return static_cast<std::uint32_t>(divide_up(range.size() * to.channels, item_samples));
    }
};

/// [control]
void load_queue_kernels();

/// [worker]
[[nodiscard]] cudaError_t launch_fetch(TaskBundle<FetchTask>& bundle, cudaStream_t stream);

/// [worker] Writes `value` to mapped host memory, once the host can see the stream's results.
[[nodiscard]] cudaError_t launch_signal(std::uint32_t* flag, std::uint32_t value,
                                        cudaStream_t stream);

}  // namespace sincline::detail::cuda
