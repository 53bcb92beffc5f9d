#include "gpu/cuda/mel/kernels.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/core/checks.hpp"
#include "engine/device/pinned_pool.hpp"
#include "engine/device/temporary.hpp"
#include "gpu/cuda/mel/launch.hpp"

namespace sincline::detail::cuda {
namespace {

class Mel final : public MelKernel {
public:
    explicit Mel(const BatchSetup& setup) : context_{setup.context} { load_mel_kernels(); }

    void run(const std::shared_ptr<const mel::Design>& design, std::span<const mel::Job> jobs,
             const ClipContext& where) override {
        const auto scope = enter(*context_);
        cudaStream_t stream = native(where.stream);
        std::optional<Temporary> constants, peaks, uploaded;
        const void* kept = kept_constants(*design);
        const mel::Tables tables =
            design->tables_at(kept ? kept : upload(design->constants(), constants, where));

        std::size_t clips = 0;
        for (const mel::Job& job : jobs) clips += job.has_clip_floor(tables) ? job.rows : 0;
        std::uint32_t* next_peak = nullptr;
        if (const std::size_t bytes = clips * sizeof *next_peak; bytes > 0) {
            next_peak = reinterpret_cast<std::uint32_t*>(
                peaks.emplace(*where.runtime, bytes, stream).data());
            check(cudaMemsetAsync(next_peak, 0, bytes, stream), "clearing peaks");
        }

        const int frames = mel_tile_frames(tables);
        std::vector<MelTask> tasks;
        std::int64_t tiles = 0;
        for (const mel::Job& job : jobs) {
            const bool floored = job.has_clip_floor(tables);
            tasks.push_back(
                {static_cast<std::uint32_t>(tiles), job, floored ? next_peak : nullptr});
            next_peak += floored ? job.rows : 0;
            tiles += divide_up(job.items(), frames);
        }
        require_range("the number of mel frames", tiles * frames, 1, INT32_MAX);
        const void* const listed =
            tasks.size() > 1 ? upload(std::as_bytes(std::span{tasks}), uploaded, where) : nullptr;
        const CarriedTasks<MelTask> list{
            {static_cast<const MelTask*>(listed), static_cast<std::uint32_t>(tasks.size()),
             static_cast<std::uint32_t>(tiles)},
            tasks.front()};

        constexpr int work_for_a_point = 100;
        in_runs_of(
            context_->budget().items(std::int64_t{frames} * tables.points * work_for_a_point),
            list.tiles, [&](std::uint32_t first, std::uint32_t count) {
                launch_mel(list, tables, first, count, stream);
            });
        if (clips > 0) launch_clip_floor(list, tables, stream);
        check(cudaGetLastError(), "launching mel features");
    }

private:
    static const void* upload(std::span<const std::byte> bytes, std::optional<Temporary>& to,
                              const ClipContext& where) {
        const PinnedPool::Lease staged = where.pinned.lease(bytes.size());
        std::ranges::copy(bytes, staged.data());
        to.emplace(*where.runtime, bytes.size(), where.stream);
        staged.upload(to->data(), bytes.size(), where.stream);
        return to->data();
    }

    /// Queued work may read them at any time, so none is dropped. Null once there are too many.
    const void* kept_constants(const mel::Design& design) {
        constexpr std::size_t most_kept = 32;
        const std::scoped_lock lock{mutex_};
        for (const auto& [recipe, memory] : kept_) {
            if (recipe == design.recipe()) return memory.get();
        }
        if (kept_.size() == most_kept) return nullptr;
        const std::span<const std::byte> bytes = design.constants();
        return kept_.emplace_back(design.recipe(), context_->allocate(bytes.size(), bytes.data()))
            .second.get();
    }

    std::shared_ptr<Context> context_;
    std::mutex mutex_;
    std::vector<std::pair<MelRecipe, DeviceMemory>> kept_;
};

}  // namespace

std::unique_ptr<BatchKernel> mel_clips(const BatchSetup& setup) {
    return std::make_unique<Mel>(setup);
}

}  // namespace sincline::detail::cuda
