#include "engine/processors/resample/kernels.hpp"

#include <new>

#include "engine/processors/resample/bank_filter.hpp"
#include "engine/processors/resample/cpu_bank.hpp"
#include "engine/processors/resample/cpu_clips.hpp"
#include "engine/processors/resample/resample_plan.hpp"
#include "engine/run/clips/split.hpp"

namespace sincline::detail {
namespace {

class CpuClips final : public ResampleClipKernel {
public:
    [[nodiscard]] FrameRange input_needed(const Fraction& ratio, FrameRange output,
                                          ClipFilter filter) const override {
        return cpu_input_needed(ratio, output, filter);
    }
    void run(std::span<const ClipJob> jobs, ClipFilter filter, int threads, StreamHandle) override {
        resample_clips_on_cpu(jobs, filter, threads);
    }
};

class CpuBank final : public ResampleBankKernel {
public:
    void advance(const BankJob& job, int threads, StreamHandle) override {
        advance_bank_on_cpu(job, threads);
    }
};

}  // namespace

void split(const ClipJob& job, const Runtime& runtime, ClipFilter filter, std::int64_t budget,
           const std::function<std::int64_t(const ClipJob&)>& cost,
           const std::function<void(const ClipJob&)>& take) {
    const auto job_of = [&](const ClipPart& part) {
        const FrameRange input =
            runtime.clip_kernel<ResampleClipKernel>().input_needed(job.ratio, part.output, filter);
        return ClipJob{job.in.part(part.first, overlap_of(job.in.frames, input)),
                       job.out.part(part.first, part.output),
                       part.instances,
                       job.mixed_rows,
                       job.ratio,
                       job.clip_frames};
    };
    split(
        {0, job.rows, job.out.frames}, {budget, is_best_cut_by_frames(job.in)},
        [&](const ClipPart& part) { return cost(job_of(part)); },
        [&](const ClipPart& part, std::int64_t) { take(job_of(part)); });
}

BankFilter ResampleBankKernel::describe(const Plan& plan, const void* constants) const {
    FilterTable table = static_cast<const ResamplePlan&>(plan).filter();
    table.rows = constants;
    BankFilter filter{.period = table.period,
                      .period_input = table.period / table.up * table.down,
                      .products = table.row_stride};
    new (filter.descriptor) FilterTable{table};
    return filter;
}

std::unique_ptr<BatchKernel> cpu_resample_clips(Runtime&) {
    return std::make_unique<CpuClips>();
}

std::unique_ptr<BatchKernel> cpu_resample_bank(Runtime&) {
    return std::make_unique<CpuBank>();
}

}  // namespace sincline::detail
