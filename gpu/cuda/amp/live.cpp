// Gathers the jobs of any number of live amps, whatever their models, into one launch.
#include <span>

#include "engine/processors/amp/amp_plan.hpp"
#include "gpu/cuda/amp/kernels.hpp"
#include "gpu/cuda/amp/launch.hpp"

namespace sincline::detail::cuda {
namespace {

class Live final : public CopiedListKernel<amp::Job> {
public:
    explicit Live(const LiveSetup& setup) : CopiedListKernel{setup} { load_amp_kernel(); }

    [[nodiscard]] bool fetches_input() const noexcept override { return true; }

    void add(const StageIo& io, const StageState& state) noexcept override {
        const std::int64_t first_item = amp::items_in(gathered());
        keep(amp::AmpPlan::job(io, state)).first_item = first_item;
    }

private:
    cudaError_t launch_jobs(std::span<const amp::Job> jobs, const amp::Job* on_device,
                            cudaStream_t stream) noexcept override {
        return launch_amps(jobs, {on_device, amp::items_in(jobs)}, stream);
    }
};

}  // namespace

std::unique_ptr<LiveKernel> amp_live(const LiveSetup& setup) {
    return std::make_unique<Live>(setup);
}

}  // namespace sincline::detail::cuda
