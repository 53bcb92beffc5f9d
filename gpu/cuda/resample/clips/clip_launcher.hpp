// Turns a batch into launches: at most five for each wave of jobs that fits the scratch memory.
#pragma once

#include <map>
#include <mutex>
#include <span>

#include "engine/device/pinned_pool.hpp"
#include "engine/processors/resample/prototype.hpp"
#include "engine/run/clips/clip_job.hpp"
#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/resample/clips/method.hpp"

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

    /// Its points lie on the device.
    Curve curve(const Prototype& prototype);

    Runtime& runtime_;
    Context& context_;
    Card card_;
    PinnedPool pinned_;
    DeviceMemory cubics_;
    std::mutex mutex_;
    std::map<const Prototype*, DeviceMemory> points_;
};

}  // namespace sincline::detail::cuda
