// The author's launches, for clips.
#include <sincline/processor.hpp>

#include <cstring>
#include <map>

#include "engine/device/pinned_pool.hpp"
#include "engine/device/temporary.hpp"
#include "engine/processors/custom/custom_plan.hpp"
#include "gpu/cuda/custom/kernels.hpp"

namespace sincline::detail::cuda {
namespace {

using custom::CustomStage;

/// Whether `next` is more instances of the same block, so that one launch can take both.
bool continues(const StageJob& job, const StageJob& next) {
    const StageTraits& traits = job.stage->traits();
    const auto rows_follow = [&](const ClipSpan& span, const ClipSpan& more, std::int64_t rows) {
        return more.frames.begin == span.frames.begin && more.frames.end == span.frames.end &&
               more.row_stride == span.row_stride &&
               more.data == span.at<float>(job.instances * rows, span.frames.begin);
    };
    return next.stage == job.stage && job.instances + next.instances <= max_amp_channels &&
           rows_follow(job.in, next.in, traits.inputs) &&
           rows_follow(job.out, next.out, traits.outputs) &&
           (job.state == nullptr ||
            next.state == job.state + job.instances * job.stage->state_stride());
}

class Clips final : public StageKernel {
public:
    explicit Clips(const BatchSetup& setup) : context_{setup.context} {}

    void run(std::span<const StageJob> jobs, const ClipContext& where) override {
        const auto scope = enter(*context_);
        // The constants travel with the jobs, so no processor has to outlive the call.
        std::map<const HostMemory*, std::size_t> offsets;
        std::size_t bytes = 0;
        for (const StageJob& job : jobs) {
            const HostMemory& constants = CustomStage::plan_of(job).constants();
            if (offsets.emplace(&constants, bytes).second) bytes += constants.size();
        }
        const PinnedPool::Lease staged = where.pinned.lease(bytes);
        const Temporary copy{*where.runtime, bytes, where.stream};
        for (const auto& [constants, offset] : offsets)
            std::memcpy(staged.data() + offset, constants->data(), constants->size());
        staged.upload(copy.data(), bytes, where.stream);

        for (auto next = jobs.begin(); next != jobs.end();) {
            StageJob job = *next++;
            while (next != jobs.end() && continues(job, *next))
                job.instances += (next++)->instances;
            const custom::CustomPlan& plan = CustomStage::plan_of(job);
            CustomStage::for_each_block(
                job, copy.data() + offsets[&plan.constants()], [&](const CustomBlock& block) {
                    check(static_cast<cudaError_t>(plan.spec().cuda(block, where.stream)),
                          "launching a custom processor's kernel");
                });
        }
    }

private:
    std::shared_ptr<Context> context_;
};

}  // namespace

std::unique_ptr<BatchKernel> custom_clips(const BatchSetup& setup) {
    return std::make_unique<Clips>(setup);
}

}  // namespace sincline::detail::cuda
