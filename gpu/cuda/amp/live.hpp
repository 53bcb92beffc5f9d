// Gathers the jobs of any number of live amps, whatever their models, into one launch.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "gpu/cuda/amp/kernel.hpp"
#include "gpu/cuda/context.hpp"

namespace sincline::detail::cuda {

/// All [worker] but its making, and with the context current.
class AmpLauncher {
public:
    explicit AmpLauncher(Context& context)
        : pinned_{context.map(memory_)}, on_device_{context.allocate(memory_.size())} {
        load_amp_kernel();
    }

    [[nodiscard]] bool full() const noexcept { return end_ == capacity; }
    [[nodiscard]] bool waiting() const noexcept { return begin_ < end_; }

    void add(const amp::Job& job) noexcept {
        const std::int64_t first_item = amp::items_in(gathered());
        (jobs_[end_++] = job).first_item = first_item;
    }

    [[nodiscard]] cudaError_t launch(cudaStream_t stream) noexcept {
        const auto jobs = gathered();
        auto* copy = static_cast<amp::Job*>(on_device_.get()) + std::exchange(begin_, end_);
        if (jobs.size() > 1) {
            // Thousands of warps would be slow to search a list across the bus.
            const cudaError_t error = cudaMemcpyAsync(copy, jobs.data(), jobs.size_bytes(),
                                                      cudaMemcpyHostToDevice, stream);
            if (error != cudaSuccess) return error;
        }
        return launch_amps(jobs, {copy, amp::items_in(jobs)}, stream);
    }

    /// Once no launch is in flight.
    void clear() noexcept { begin_ = end_ = 0; }

private:
    static constexpr std::size_t capacity = 4096;

    [[nodiscard]] std::span<const amp::Job> gathered() const noexcept {
        return {jobs_ + begin_, jobs_ + end_};
    }

    HostMemory memory_{capacity * sizeof(amp::Job)};
    amp::Job* jobs_ = memory_.as<amp::Job>();
    DeviceMemory pinned_, on_device_;
    std::size_t begin_ = 0, end_ = 0;
};

}  // namespace sincline::detail::cuda
