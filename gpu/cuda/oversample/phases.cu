#include "gpu/cuda/driver/sample_kernels.cuh"
#include "gpu/cuda/oversample/kernels.hpp"

namespace sincline::detail::cuda {
namespace {

struct PhasesRule {
    using Job = PhasesJob;
    static constexpr auto live = live_phases_job;
    static constexpr auto clip = phases_job;

    __device__ static float sample(const Job& job, std::uint32_t row, Frames frame) {
        return job.sample(row, frame);
    }
};

}  // namespace

std::unique_ptr<LiveKernel> phases_live(const LiveSetup& setup) {
    return std::make_unique<SampleKernels<PhasesRule>::Live>(setup);
}

std::unique_ptr<BatchKernel> phases_clips(const BatchSetup& setup) {
    return std::make_unique<SampleKernels<PhasesRule>::Clips>(setup);
}

}  // namespace sincline::detail::cuda
