#include <sincline/processor.hpp>

#include <algorithm>

#include "engine/core/simd_targets.hpp"
#include "engine/processors/mix/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/processors/mix/cpu_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// An input of one output, and its entry, at the first frame of a run.
struct MixTerm {
    const float *in, *entry;
};

/// As many steps of `vectors` as fit in the frames. Returns where they end.
template <bool glides, int vectors, class Tag>
Frames mix_vectors(Tag d, std::span<const MixTerm> terms, bool live, FrameRange frames,
                   float* out) {
    const auto lanes = static_cast<Frames>(hn::Lanes(d));
    const auto zero = hn::Zero(d), limit = hn::Set(d, max_sample);
    Frames f = frames.begin;
    for (; f + vectors * lanes <= frames.end; f += vectors * lanes) {
        hn::Vec<Tag> sums[vectors];
        for (auto& sum : sums) sum = zero;
        for (const auto [in, entry] : terms) {
            for (int v = 0; v < vectors; ++v) {
                const Frames at = f + v * lanes;
                const auto factor = glides ? hn::LoadU(d, entry + at) : hn::Set(d, *entry);
                const auto sum = hn::MulAdd(factor, hn::LoadU(d, in + at), sums[v]);
                sums[v] = glides ? hn::IfThenElse(hn::Eq(factor, zero), sums[v], sum) : sum;
            }
        }
        for (int v = 0; v < vectors; ++v) {
            if (live) sums[v] = hn::IfThenElseZero(hn::Le(hn::Abs(sums[v]), limit), sums[v]);
            hn::StoreU(sums[v], d, out + f + v * lanes);
        }
    }
    return f;
}

/// Over frames that lie together in the input and the matrix.
template <bool glides>
void mix_row(const MixJob& job, std::int64_t instance, int output, FrameRange run, float* out) {
    MixTerm all[max_mix_channels];
    std::size_t count = 0;
    for (int input = 0; input < job.inputs; ++input) {
        const float* entry = &job.matrix.at<float>(output * job.inputs + input, run.begin);
        if (glides || *entry != 0)
            all[count++] = {&job.in.at<float>(instance * job.inputs + input, run.begin), entry};
    }
    const std::span<const MixTerm> terms{all, count};
    const hn::ScalableTag<float> d;
    Frames done = mix_vectors<glides, 4>(d, terms, job.live, {0, run.size()}, out);
    done = mix_vectors<glides, 1>(d, terms, job.live, {done, run.size()}, out);
    mix_vectors<glides, 1>(hn::CappedTag<float, 1>{}, terms, job.live, {done, run.size()}, out);
}

void mix_channels(const MixJob& job) {
    // So few that the input is still cached for the next output.
    constexpr Frames most_frames = 1024;
    const auto mix = job.glides() ? mix_row<true> : mix_row<false>;
    for (std::int64_t instance = 0; instance * job.outputs < job.rows; ++instance) {
        for (FrameRange run = job.frames; run.begin < job.frames.end; run.begin = run.end) {
            run.end = std::min(job.frames.end, run.begin + most_frames);
            for (const Rows* rows : {&job.in, &job.out, &job.matrix}) run.end = rows->run_end(run);
            for (int output = 0; output < job.outputs; ++output) {
                const std::int64_t row = instance * job.outputs + output;
                if (job.out.type == SampleType::float32) {
                    mix(job, instance, output, run, &job.out.at<float>(row, run.begin));
                    continue;
                }
                float mixed[most_frames];
                mix(job, instance, output, run, mixed);
                std::copy_n(mixed, run.size(), &job.out.at<double>(row, run.begin));
            }
        }
    }
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {

HWY_EXPORT(mix_channels);

void mix_on_cpu(const MixJob& job) noexcept {
    HWY_DYNAMIC_DISPATCH(mix_channels)(job);
}

std::unique_ptr<BatchKernel> cpu_mix_clips(Runtime&) {
    return cpu_stage_kernel([](const StageJob& job) { mix_on_cpu(mix_job(job)); });
}

}  // namespace sincline::detail
#endif
