#include "gpu/cuda/branches/kernels.hpp"
#include "gpu/cuda/driver/sample_kernels.cuh"

namespace sincline::detail::cuda {
namespace {

struct JoinRule {
    using Job = JoinJob;
    static constexpr auto live = live_join_job;
    static constexpr auto clip = join_job;

    __device__ static float sample(const Job& job, std::uint32_t row, Frames frame) {
        return job.sample(row, frame);
    }
};

}  // namespace

std::unique_ptr<LiveKernel> join_live(const LiveSetup& setup) {
    return std::make_unique<SampleKernels<JoinRule>::Live>(setup);
}

std::unique_ptr<BatchKernel> join_clips(const BatchSetup& setup) {
    return std::make_unique<SampleKernels<JoinRule>::Clips>(setup);
}

}  // namespace sincline::detail::cuda
