#include "engine/core/samples.hpp"
#include "engine/core/simd_targets.hpp"
#include "engine/processors/gain/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/processors/gain/cpu_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Over frames that lie together in all three.
void scale_run(const GainJob& job, std::int64_t row, FrameRange run) {
    const hn::ScalableTag<float> d;
    const auto lanes = static_cast<Frames>(hn::Lanes(d));
    const float* in = &job.in.at<float>(row, run.begin);
    const float* factors =
        job.factors.data != nullptr ? &job.factors.at<float>(0, run.begin) : nullptr;
    if (job.out.type == SampleType::float64) {
        for (Frames f = 0; f < run.size(); ++f)
            job.out.at<double>(row, run.begin + f) =
                sanitized(in[f] * job.factors.at<float>(0, run.begin + f));
        return;
    }
    float* out = &job.out.at<float>(row, run.begin);
    const auto factor = hn::Set(d, job.factor), limit = hn::Set(d, max_sample);
    Frames f = 0;
    for (; f + lanes <= run.size(); f += lanes) {
        auto scaled =
            hn::Mul(hn::LoadU(d, in + f), factors != nullptr ? hn::LoadU(d, factors + f) : factor);
        if (factors != nullptr) scaled = hn::IfThenElseZero(hn::Le(hn::Abs(scaled), limit), scaled);
        hn::StoreU(scaled, d, out + f);
    }
    for (; f < run.size(); ++f)
        out[f] = factors != nullptr ? sanitized(in[f] * factors[f]) : in[f] * job.factor;
}

void scale(const GainJob& job) {
    for (FrameRange run = job.frames; run.begin < job.frames.end; run.begin = run.end) {
        run.end = job.frames.end;
        for (const Rows* rows : {&job.in, &job.out, &job.factors}) run.end = rows->run_end(run);
        for (std::int64_t row = 0; row < job.rows; ++row) scale_run(job, row, run);
    }
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {

HWY_EXPORT(scale);

void gain_on_cpu(const GainJob& job) noexcept {
    HWY_DYNAMIC_DISPATCH(scale)(job);
}

std::unique_ptr<BatchKernel> cpu_gain_clips(Runtime&) {
    return cpu_stage_kernel([](const StageJob& job) { gain_on_cpu(gain_job(job)); });
}

}  // namespace sincline::detail
#endif
