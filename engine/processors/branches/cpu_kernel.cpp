#include <algorithm>

#include "engine/core/simd_targets.hpp"
#include "engine/processors/branches/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/processors/branches/cpu_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Over frames that lie together in all three, and in which each input is heard or is not.
void join_run(const JoinJob& job, std::int64_t row, FrameRange run) {
    const hn::ScalableTag<float> d;
    const auto lanes = static_cast<Frames>(hn::Lanes(d));
    const auto address = [&](const Rows& rows, std::int64_t index, FrameRange heard) {
        return covers(heard, run) ? &rows.at<float>(index, run.begin) : nullptr;
    };
    const float *in = address(job.in, row, job.in_heard),
                *side = address(job.side, row / job.share, job.side_heard);
    Frames f = 0;
    if (job.out.type == SampleType::float32) {
        float* out = &job.out.at<float>(row, run.begin);
        const auto limit = hn::Set(d, max_sample);
        for (const bool live = job.live, multiplies = job.multiplies; f + lanes <= run.size();
             f += lanes) {
            const auto a = in != nullptr ? hn::LoadU(d, in + f) : hn::Zero(d);
            const auto b = side != nullptr ? hn::LoadU(d, side + f) : hn::Zero(d);
            auto joined = multiplies ? hn::Mul(a, b) : hn::Add(a, b);
            if (live) joined = hn::IfThenElseZero(hn::Le(hn::Abs(joined), limit), joined);
            hn::StoreU(joined, d, out + f);
        }
    }
    for (f += run.begin; f < run.end; ++f) job.out.store(row, f, job.sample(row, f));
}

void join(const JoinJob& job) {
    for (FrameRange run = job.frames; run.begin < job.frames.end; run.begin = run.end) {
        run.end = job.frames.end;
        for (const Rows* rows : {&job.in, &job.side, &job.out}) {
            if (rows->data != nullptr) run.end = rows->run_end(run);
        }
        for (const Frames edge :
             {job.in_heard.begin, job.in_heard.end, job.side_heard.begin, job.side_heard.end}) {
            if (edge > run.begin) run.end = std::min(run.end, edge);
        }
        for (std::int64_t row = 0; row < job.rows; ++row) join_run(job, row, run);
    }
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {

HWY_EXPORT(join);

void join_on_cpu(const JoinJob& job) noexcept {
    HWY_DYNAMIC_DISPATCH(join)(job);
}

std::unique_ptr<BatchKernel> cpu_join_clips(Runtime&) {
    return cpu_stage_kernel([](const StageJob& job) { join_on_cpu(join_job(job)); });
}

}  // namespace sincline::detail
#endif
