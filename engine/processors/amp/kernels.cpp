#include "engine/processors/amp/kernels.hpp"

#include "engine/processors/amp/cpu_job.hpp"

namespace sincline::detail {
namespace {

class CpuClips final : public AmpClipKernel {
public:
    void run(std::span<const amp::ClipJob> jobs, int threads, StreamHandle) override {
        amp::play_on_cpu(jobs, threads);
    }
};

}  // namespace

std::unique_ptr<BatchKernel> cpu_amp_clips(Runtime&) {
    return std::make_unique<CpuClips>();
}

}  // namespace sincline::detail
