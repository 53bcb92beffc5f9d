// What a processor supplies to run live on CUDA.
#pragma once

#include "gpu/cuda/driver/context.hpp"

#include <span>
#include <vector>

namespace sincline::detail::cuda {

struct LiveSetup {
    Context& context;
    cudaStream_t stream;
    /// Where a kernel may stay on the device and poll for its jobs, or null if none may.
    cudaStream_t resident_stream;
};

/// Gathers its kind's jobs from any number of engines, so that they share their launches. It loads
/// its code when it is made, since a lazy load may wait for the whole device. The rest is [worker],
/// and has the context current unless it says otherwise.
class LiveKernel {
public:
    LiveKernel() = default;
    LiveKernel(const LiveKernel&) = delete;
    LiveKernel& operator=(const LiveKernel&) = delete;
    virtual ~LiveKernel() = default;

    /// It brings StageIo::fresh over itself, which saves a launch.
    [[nodiscard]] virtual bool fetches_input() const noexcept { return false; }

    /// It takes no more jobs until those in flight are over. No context is current.
    [[nodiscard]] virtual bool full() const noexcept = 0;

    /// No context is current.
    virtual void add(const StageIo& io, const StageState& state) noexcept = 0;

    /// All that has been added since the last launch. For one that signals, where it may be
    /// resident, no context is current.
    [[nodiscard]] virtual cudaError_t launch() noexcept = 0;

    /// No launch is in flight, and jobs that have not been launched never will be.
    virtual void clear() noexcept = 0;

    // The rest is for a kernel that tells the host of its own end, which saves another launch.

    [[nodiscard]] virtual bool signals() const noexcept { return false; }

    /// cudaErrorNotReady until its last launch is over. No context is current.
    [[nodiscard]] virtual cudaError_t query() noexcept { return cudaSuccess; }

    /// As in Queue. No context is current for tidy().
    [[nodiscard]] virtual cudaError_t tidy() noexcept { return cudaSuccess; }
    [[nodiscard]] virtual cudaError_t get_ready() noexcept { return cudaSuccess; }
};

/// A LiveKernel that keeps its jobs until it launches them.
template <class Job>
class JobListKernel : public LiveKernel {
public:
    JobListKernel() { jobs_.reserve(capacity); }

    [[nodiscard]] bool full() const noexcept final { return jobs_.size() == capacity; }
    void clear() noexcept final { jobs_.clear(); }

    [[nodiscard]] cudaError_t launch() noexcept final {
        const cudaError_t error = launch_jobs(jobs_);
        jobs_.clear();
        return error;
    }

protected:
    void keep(const Job& job) noexcept { jobs_.push_back(job); }

private:
    static constexpr std::size_t capacity = 2048;

    [[nodiscard]] virtual cudaError_t launch_jobs(std::span<Job> jobs) noexcept = 0;

    std::vector<Job> jobs_;
};

}  // namespace sincline::detail::cuda
