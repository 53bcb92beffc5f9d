#include "engine/core/samples.hpp"
#include "gpu/cuda/driver/sample_kernels.cuh"
#include "gpu/cuda/gain/kernels.hpp"

namespace sincline::detail::cuda {
namespace {

struct GainRule {
    using Job = GainJob;
    static constexpr auto live = GainJob::live;
    static constexpr auto clip = gain_job;

    __device__ static float sample(const Job& job, std::uint32_t row, Frames frame) {
        const float heard = job.in.at<float>(row, frame);
        if (job.factors.data == nullptr) return heard * job.factor;
        return sanitized(heard *
                         (job.steady ? job.factor : __ldcv(&job.factors.at<float>(0, frame))));
    }
};

}  // namespace

std::unique_ptr<LiveKernel> gain_live(const LiveSetup& setup) {
    return std::make_unique<SampleKernels<GainRule>::Live>(setup);
}

std::unique_ptr<BatchKernel> gain_clips(const BatchSetup& setup) {
    return std::make_unique<SampleKernels<GainRule>::Clips>(setup);
}

}  // namespace sincline::detail::cuda
