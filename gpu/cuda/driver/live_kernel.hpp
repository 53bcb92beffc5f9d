// What a processor supplies to run live on CUDA.
#pragma once

#include "gpu/cuda/driver/context.hpp"

#include <span>
#include <utility>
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

/// The same, for one launch that serves thousands of engines. The list is copied to the device,
/// where it is quicker to search than across the bus.
template <class Job>
class CopiedListKernel : public LiveKernel {
public:
    /// Up to `carried` jobs are not copied, and must travel as the kernel's argument.
    explicit CopiedListKernel(const LiveSetup& setup, std::size_t carried = 1)
        : pinned_{setup.context.map(memory_)},
          on_device_{setup.context.allocate(memory_.size())},
          stream_{setup.stream},
          carried_{carried} {}

    [[nodiscard]] bool full() const noexcept final { return end_ == capacity; }
    void clear() noexcept final { begin_ = end_ = 0; }

    [[nodiscard]] cudaError_t launch() noexcept final {
        const std::span<const Job> jobs = gathered();
        Job* const copy = static_cast<Job*>(on_device_.get()) + std::exchange(begin_, end_);
        if (jobs.size() > carried_) {
            const cudaError_t error = cudaMemcpyAsync(copy, jobs.data(), jobs.size_bytes(),
                                                      cudaMemcpyHostToDevice, stream_);
            if (error != cudaSuccess) return error;
        }
        return jobs.empty() ? cudaSuccess : launch_jobs(jobs, copy, stream_);
    }

protected:
    Job& keep(const Job& job) noexcept { return memory_.as<Job>()[end_++] = job; }

    /// Since the last launch.
    [[nodiscard]] std::span<const Job> gathered() const noexcept {
        return {memory_.as<Job>() + begin_, end_ - begin_};
    }

private:
    static constexpr std::size_t capacity = 4096;

    [[nodiscard]] virtual cudaError_t launch_jobs(std::span<const Job> jobs, const Job* on_device,
                                                  cudaStream_t stream) noexcept = 0;

    HostMemory memory_{capacity * sizeof(Job)};
    DeviceMemory pinned_, on_device_;
    cudaStream_t stream_;
    std::size_t carried_;
    std::size_t begin_ = 0, end_ = 0;
};

}  // namespace sincline::detail::cuda
