#include "gpu/cuda/dynamics/kernels.hpp"

#include <algorithm>
#include <cstring>
#include <list>
#include <optional>
#include <vector>

#include "engine/device/pinned_pool.hpp"
#include "engine/device/temporary.hpp"
#include "gpu/cuda/dynamics/launch.hpp"

namespace sincline::detail::dynamics {
namespace {

class LiveDynamics final : public cuda::CopiedListKernel<Task> {
public:
    explicit LiveDynamics(const cuda::LiveSetup& setup) : CopiedListKernel{setup} { load_kernel(); }

    void add(const StageIo& io, const StageState& state) noexcept override {
        if (io.output_range.size() > 0)
            keep({live_job(io, state), static_cast<std::uint32_t>(instances_in(gathered()))});
    }

private:
    cudaError_t launch_jobs(std::span<const Task> tasks, const Task* on_device,
                            cudaStream_t stream) noexcept override {
        return dynamics::launch(tasks, on_device, instances_in(tasks), stream);
    }
};

/// Of an instance, as LaunchBudget counts it. A serial step idles a whole multiprocessor.
std::int64_t work_per_frame(const Job& job) noexcept {
    return 512 + job.channels * (job.mode == Mode::limiter ? 256 : 4 * LaunchBudget::load_cost);
}

class DynamicsClips final : public StageKernel {
public:
    explicit DynamicsClips(const cuda::BatchSetup& setup) : context_{setup.context} {
        load_kernel();
    }

    void run(std::span<const StageJob> given, const ClipContext& where) override {
        std::vector<Job> jobs;
        jobs.reserve(given.size());
        std::list<Temporary> states;
        for (const StageJob& each : given) {
            Job& job = jobs.emplace_back(clip_job(each));
            if (job.to != nullptr || launch_end(job) == job.output.end) continue;
            job.to =
                states.emplace_back(*where.runtime, job.instances * job.state_stride, where.stream)
                    .data();
        }
        while (!jobs.empty()) {
            advance(jobs, where);
            std::erase_if(jobs, [](const Job& job) { return job.begin == job.output.end; });
        }
    }

private:
    [[nodiscard]] Frames launch_end(const Job& job) const noexcept {
        const Frames frames = context_->budget().per_unit / work_per_frame(job);
        return std::min(job.output.end, job.begin + std::max<Frames>(frames, 256));
    }

    /// Each job by as much as one multiprocessor may take.
    void advance(std::span<Job> jobs, const ClipContext& where) const {
        std::vector<Task> tasks;
        tasks.reserve(jobs.size());
        std::int64_t most_work = 0;
        for (Job& job : jobs) {
            Task task{job, static_cast<std::uint32_t>(instances_in(tasks))};
            const Frames end = launch_end(job);
            task.output = overlap_of({job.begin, end}, job.output);
            most_work = std::max(most_work, (end - job.begin + 256) * work_per_frame(job));
            tasks.push_back(task);
            job.begin = end;
            job.from = job.to;
        }
        std::optional<Temporary> list;
        if (const std::size_t bytes = std::span{tasks}.size_bytes(); tasks.size() > 1) {
            const PinnedPool::Lease staged = where.pinned.lease(bytes);
            std::memcpy(staged.data(), tasks.data(), bytes);
            staged.upload(list.emplace(*where.runtime, bytes, where.stream).data(), bytes,
                          where.stream);
        }
        const auto scope = cuda::enter(*context_);
        cuda::check(launch(tasks, list ? reinterpret_cast<const Task*>(list->data()) : nullptr,
                           context_->budget().items(most_work), cuda::native(where.stream)),
                    "launching a kernel");
    }

    std::shared_ptr<cuda::Context> context_;
};

}  // namespace
}  // namespace sincline::detail::dynamics

namespace sincline::detail::cuda {

std::unique_ptr<LiveKernel> dynamics_live(const LiveSetup& setup) {
    return std::make_unique<dynamics::LiveDynamics>(setup);
}

std::unique_ptr<BatchKernel> dynamics_clips(const BatchSetup& setup) {
    return std::make_unique<dynamics::DynamicsClips>(setup);
}

}  // namespace sincline::detail::cuda
