// A batch of clips through amps.
#include <algorithm>
#include <cstring>
#include <map>

#include "engine/core/ratio.hpp"
#include "engine/device/pinned_pool.hpp"
#include "engine/device/temporary.hpp"
#include "gpu/cuda/amp/kernels.hpp"
#include "gpu/cuda/amp/launch.hpp"

namespace sincline::detail::cuda {
namespace {

class Clips final : public AmpClipKernel {
public:
    explicit Clips(const BatchSetup& setup)
        : runtime_{setup.runtime},
          context_{setup.context},
          pinned_{runtime_},
          most_warps_{std::int64_t{context_->multiprocessors()} * amp_warps},
          most_work_{context_->budget().per_worker()} {
        load_amp_kernel();
    }

    void run(std::span<const amp::ClipJob> clips, int threads, StreamHandle handle) override;

private:
    Runtime& runtime_;
    std::shared_ptr<Context> context_;
    PinnedPool pinned_;
    std::int64_t most_warps_, most_work_;
};

void Clips::run(std::span<const amp::ClipJob> clips, int /*threads*/, StreamHandle handle) {
    if (clips.empty()) return;
    const auto scope = enter(*context_);
    cudaStream_t stream = native(handle);
    // The networks travel with the jobs, so no model has to outlive the call.
    std::map<const amp::Network*, std::size_t> offsets;
    std::size_t listed = round_up(std::ssize(clips) * std::int64_t{sizeof(amp::Job)}, 256);
    std::size_t stride = 1;
    for (const amp::ClipJob& clip : clips) {
        const amp::TiledNetwork& tiled = clip.amp.network->tiled;
        require_support(Backend::cuda, tiled.unsupported);
        if (offsets.emplace(clip.amp.network.get(), listed).second) listed += tiled.memory.size();
        stride = std::max(stride, tiled.state_bytes);
    }
    // A standard model fills the card well within this.
    constexpr std::size_t scratch_for_a_warp = 1 << 20;
    const auto most_warps = static_cast<std::int64_t>(
        std::clamp<std::size_t>(most_warps_ * scratch_for_a_warp / stride, 1, most_warps_));
    std::vector<amp::Job> jobs = amp::segmented(clips, most_warps);
    const std::int64_t warps = std::min(most_warps, amp::items_in(jobs));

    const PinnedPool::Lease staged = pinned_.lease(listed);
    const Temporary memory{runtime_, listed + warps * stride, stream};
    std::byte* const data = memory.data();
    for (const auto& [network, offset] : offsets) {
        const HostMemory& tiles = network->tiled.memory;
        std::memcpy(staged.data() + offset, tiles.data(), tiles.size());
    }
    for (amp::Job& job : jobs) job.models[0].tiles = data + offsets[job.models[0].network];
    std::memcpy(staged.data(), jobs.data(), std::span{jobs}.size_bytes());
    staged.upload(data, listed, stream);
    for (const amp::Pass& pass : amp::passes_of(jobs, warps, most_work_)) {
        const AmpLaunch launch{reinterpret_cast<const amp::Job*>(data),
                               pass.items,
                               pass.first_item,
                               pass.frames,
                               data + listed,
                               stride};
        check(launch_amps(jobs, launch, stream), "launching a batch of amps");
        if (pass.is_last) check(launch_marking(jobs, launch, stream), "launching a batch of amps");
    }
}

}  // namespace

std::unique_ptr<BatchKernel> amp_clips(const BatchSetup& setup) {
    return std::make_unique<Clips>(setup);
}

}  // namespace sincline::detail::cuda
