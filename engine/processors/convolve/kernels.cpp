#include "engine/processors/convolve/kernels.hpp"

#include "engine/processors/convolve/cpu_direct.hpp"
#include "engine/processors/convolve/cpu_wave.hpp"

namespace sincline::detail {
namespace {

class CpuClips final : public ConvolveClipKernel {
public:
    [[nodiscard]] bool sums_directly(const ConvolveJob& job) const noexcept override {
        return is_quicker_directly(job);
    }
    void run_directly(std::span<const ConvolveJob> jobs, const ClipContext& context) override {
        convolve_directly(jobs, context.threads);
    }

    [[nodiscard]] int block_frames(Frames taps) const override {
        return cpu_convolution_block(taps);
    }
    void run(const ConvolveWave& wave, float* scratch, int threads, StreamHandle) override {
        convolve_on_cpu(wave, scratch, threads);
    }
    void flag_non_finite(const std::vector<RowTask>& rows, std::byte* flags, int threads,
                         StreamHandle) override {
        flag_non_finite_on_cpu(rows, flags, threads);
    }
};

}  // namespace

std::unique_ptr<BatchKernel> cpu_convolve_clips(Runtime&) {
    return std::make_unique<CpuClips>();
}

}  // namespace sincline::detail
