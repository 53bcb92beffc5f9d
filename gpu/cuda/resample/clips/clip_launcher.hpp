// Turns a batch into launches: at most six for each wave of jobs that fits the scratch memory.
#pragma once

#include <span>

#include "engine/device/pinned_pool.hpp"
#include "engine/run/clips/clip_job.hpp"
#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/resample/clips/method.hpp"
#include "gpu/cuda/resample/clips/table_cache.hpp"

namespace sincline::detail::cuda {

/// All [control], from any thread, with the context current.
class ClipLauncher {
public:
    /// With `as_oldest` it works as a card of compute capability 7.5 would.
    ClipLauncher(Runtime& runtime, Context& context, bool as_oldest);

    void run(std::span<const ClipJob> jobs, ClipFilter filter, cudaStream_t stream);

    [[nodiscard]] const Card& card() const noexcept { return card_; }

private:
    class Wave;

    Runtime& runtime_;
    Context& context_;
    Card card_;
    PinnedPool pinned_;
    DeviceMemory cubics_;
    TableCache cache_;
};

}  // namespace sincline::detail::cuda
