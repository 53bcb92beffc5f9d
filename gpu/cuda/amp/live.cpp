// Gathers the jobs of any number of live amps, whatever their models, into one launch.
#include <cstddef>
#include <span>
#include <utility>

#include "engine/processors/amp/amp_plan.hpp"
#include "gpu/cuda/amp/kernels.hpp"
#include "gpu/cuda/amp/launch.hpp"

namespace sincline::detail::cuda {
namespace {

class Live final : public LiveKernel {
public:
    explicit Live(const LiveSetup& setup)
        : pinned_{setup.context.map(memory_)},
          on_device_{setup.context.allocate(memory_.size())},
          stream_{setup.stream} {
        load_amp_kernel();
    }

    [[nodiscard]] bool full() const noexcept override { return end_ == capacity; }
    [[nodiscard]] bool fetches_input() const noexcept override { return true; }

    void add(const StageIo& io, const StageState& state) noexcept override {
        const std::int64_t first_item = amp::items_in(gathered());
        (jobs_[end_++] = amp::AmpPlan::job(io, state)).first_item = first_item;
    }

    cudaError_t launch() noexcept override {
        const auto jobs = gathered();
        auto* copy = static_cast<amp::Job*>(on_device_.get()) + std::exchange(begin_, end_);
        if (jobs.size() > 1) {
            // Thousands of warps would be slow to search a list across the bus.
            const cudaError_t error = cudaMemcpyAsync(copy, jobs.data(), jobs.size_bytes(),
                                                      cudaMemcpyHostToDevice, stream_);
            if (error != cudaSuccess) return error;
        }
        return launch_amps(jobs, {copy, amp::items_in(jobs)}, stream_);
    }

    void clear() noexcept override { begin_ = end_ = 0; }

private:
    static constexpr std::size_t capacity = 4096;

    [[nodiscard]] std::span<const amp::Job> gathered() const noexcept {
        return {jobs_ + begin_, jobs_ + end_};
    }

    HostMemory memory_{capacity * sizeof(amp::Job)};
    amp::Job* jobs_ = memory_.as<amp::Job>();
    DeviceMemory pinned_, on_device_;
    cudaStream_t stream_;
    std::size_t begin_ = 0, end_ = 0;
};

}  // namespace

std::unique_ptr<LiveKernel> amp_live(const LiveSetup& setup) {
    return std::make_unique<Live>(setup);
}

}  // namespace sincline::detail::cuda
