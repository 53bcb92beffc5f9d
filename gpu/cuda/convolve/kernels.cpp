#include "gpu/cuda/convolve/kernels.hpp"

#include <utility>
#include <vector>

#include "engine/processors/convolve/live_job.hpp"
#include "gpu/cuda/convolve/batch/direct.hpp"
#include "gpu/cuda/convolve/batch/short_clips.hpp"
#include "gpu/cuda/convolve/batch/wave_kernels.hpp"
#include "gpu/cuda/convolve/live.hpp"

namespace sincline::detail::cuda {
namespace {

class Live final : public JobListKernel<live::Job> {
public:
    explicit Live(const LiveSetup& setup) {
        ConvolveLauncher::load_kernels();
        launcher_.stream = setup.stream;
    }

    void add(const StageIo& io, const StageState& state) noexcept override { keep({io, state}); }

private:
    /// The convolvers' rounds go side by side.
    cudaError_t launch_jobs(std::span<live::Job> jobs) noexcept override {
        for (bool more = true; std::exchange(more, false); launcher_.launch()) {
            for (live::Job& job : jobs) more = job.next_round(launcher_) || more;
        }
        return launcher_.error;
    }

    ConvolveLauncher launcher_;
};

class Clips final : public ConvolveClipKernel {
public:
    explicit Clips(const BatchSetup& setup)
        : context_{setup.context}, waves_{setup.runtime, *context_} {
        load_direct_kernel();
        load_short_clips_kernel();
    }

    [[nodiscard]] bool sums_directly(const ConvolveJob& job) const noexcept override {
        return cuda::sums_directly(job) || is_short_clip(job);
    }
    void run_directly(std::span<const ConvolveJob> jobs, const ClipContext& where) override {
        const auto scope = enter(*context_);
        std::vector<ConvolveJob> summed, transformed;
        for (const ConvolveJob& job : jobs)
            (cuda::sums_directly(job) ? summed : transformed).push_back(job);
        convolve_directly(summed, where, context_->budget());
        convolve_short_clips(transformed, waves_.twiddles(), where, context_->budget());
    }

    [[nodiscard]] int block_frames(Frames) const override { return WaveKernels::block_frames; }
    void run(const ConvolveWave& wave, float* scratch, int, StreamHandle stream) override {
        const auto scope = enter(*context_);
        waves_.convolve(wave, scratch, native(stream));
    }
    void flag_non_finite(const std::vector<RowTask>& rows, std::byte* flags, int,
                         StreamHandle stream) override {
        const auto scope = enter(*context_);
        waves_.flag_non_finite(rows, flags, native(stream));
    }

private:
    std::shared_ptr<Context> context_;
    WaveKernels waves_;
};

}  // namespace

std::unique_ptr<LiveKernel> convolve_live(const LiveSetup& setup) {
    return std::make_unique<Live>(setup);
}

std::unique_ptr<BatchKernel> convolve_clips(const BatchSetup& setup) {
    return std::make_unique<Clips>(setup);
}

}  // namespace sincline::detail::cuda
