#include "gpu/cuda/driver/task_bundle.hpp"
#include "gpu/cuda/loudness/kernels.hpp"

namespace sincline::detail::cuda {
namespace {

constexpr int energy_threads = 128;

/// A thread block takes one hop of one row.
struct EnergyTask : EnergyJob {
    [[nodiscard]] constexpr std::uint32_t items() const noexcept {
        return static_cast<std::uint32_t>(rows * hops.size());
    }
};

__global__ void __launch_bounds__(energy_threads)
    sum_energy(const __grid_constant__ TaskBundle<EnergyTask> bundle) {
    std::uint32_t item = 0;
    const EnergyTask& task = bundle.find(blockIdx.x, item);
    const auto hops = static_cast<std::uint32_t>(task.hops.size());
    const std::uint32_t row = item / hops;
    const Frames hop = task.hops.begin + item % hops;
    const FrameRange frames = task.frames_of(hop);
    float sum = 0;
    if (frames.begin < frames.end) {
        const float* in = &task.in.at<float>(row, frames.begin);
        const auto count = static_cast<int>(frames.size());
#pragma unroll 8
        for (int i = threadIdx.x; i < count; i += energy_threads) sum = fmaf(in[i], in[i], sum);
    }
    for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
    __shared__ float warp_sums[energy_threads / 32];
    if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (int warp = 1; warp < energy_threads / 32; ++warp) sum += warp_sums[warp];
    task.out.at<float>(row, hop) = sum;
}

class EnergyClips final : public StageKernel {
public:
    explicit EnergyClips(const BatchSetup& setup) : context_{setup.context} {
        load_kernel(kernel_);
    }

    void run(std::span<const StageJob> jobs, const ClipContext& where) override {
        const auto scope = enter(*context_);
        TaskBundle<EnergyTask> bundle;
        for (const StageJob& job : jobs) {
            bundle.add({energy_job(job)});
            if (bundle.full() || &job == &jobs.back())
                check(bundle.launch(kernel_, energy_threads, native(where.stream)),
                      "summing energy");
        }
    }

private:
    const void* kernel_ = reinterpret_cast<const void*>(sum_energy);
    std::shared_ptr<Context> context_;
};

}  // namespace

std::unique_ptr<BatchKernel> energy_clips(const BatchSetup& setup) {
    return std::make_unique<EnergyClips>(setup);
}

}  // namespace sincline::detail::cuda
