// Live and clip kernels for a kind that computes each sample of its output on its own.
#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include "engine/run/clips/clip_stage.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"
#include "gpu/cuda/driver/task_bundle.hpp"

namespace sincline::detail::cuda {

/// `Rule` gives:
/// - `Job`, with `out`, `frames` and `rows`;
/// - live(io, state) and clip(job), which make one;
/// - sample(job, row, frame), on the device. Or, if that would be a loop of loads,
///   samples(job, row, first, array), for frames that are 32 apart and may lie past the end.
///   All of a warp calls that, with one row.
template <class Rule>
struct SampleKernels {
    using Job = typename Rule::Job;
    static constexpr int threads = 256, warps = threads / 32;
    static constexpr int thread_frames = 8, warp_frames = 32 * thread_frames;

    /// A warp takes a stretch of one row, so that short rows fill a thread block too.
    struct Task : Job {
        [[nodiscard]] constexpr std::uint32_t stretches() const noexcept {
            return static_cast<std::uint32_t>(divide_up(this->frames.size(), warp_frames));
        }
        [[nodiscard]] constexpr std::uint32_t items() const noexcept {
            return static_cast<std::uint32_t>(divide_up(this->rows * stretches(), warps));
        }
    };

    [[nodiscard]] static const void* kernel() noexcept;
    [[nodiscard]] static const void* list_kernel() noexcept;

    template <class Given, class ToJob>
    static cudaError_t launch(std::span<Given> jobs, ToJob to_job, cudaStream_t stream) noexcept {
        TaskBundle<Task> bundle;
        cudaError_t error = cudaSuccess;
        for (std::size_t i = 0; i < jobs.size() && error == cudaSuccess; ++i) {
            if (const Task task{to_job(jobs[i])}; task.frames.size() > 0) bundle.add(task);
            if (bundle.full() || i + 1 == jobs.size())
                error = bundle.launch(kernel(), threads, stream);
        }
        return error;
    }

    class Live final : public CopiedListKernel<Task> {
    public:
        explicit Live(const LiveSetup& setup)
            : CopiedListKernel<Task>{setup, TaskBundle<Task>::capacity} {
            load_kernel(kernel());
            load_kernel(list_kernel());
        }

        void add(const StageIo& io, const StageState& state) noexcept override {
            this->keep({Rule::live(io, state)});
        }

    private:
        cudaError_t launch_jobs(std::span<const Task> tasks, const Task* on_device,
                                cudaStream_t stream) noexcept override {
            if (tasks.size() <= TaskBundle<Task>::capacity)
                return SampleKernels::launch(tasks, std::identity{}, stream);
            dim3 blocks{1, static_cast<unsigned>(tasks.size())};
            for (const Task& task : tasks) blocks.x = std::max(blocks.x, task.items());
            void* arguments[] = {static_cast<void*>(&on_device)};
            return cudaLaunchKernel(list_kernel(), blocks, threads, arguments, 0, stream);
        }
    };

    class Clips final : public StageKernel {
    public:
        explicit Clips(const BatchSetup& setup) : context_{setup.context} { load_kernel(kernel()); }

        void run(std::span<const StageJob> jobs, const ClipContext& where) override {
            const auto scope = enter(*context_);
            check(launch(jobs, Rule::clip, native(where.stream)), "launching a kernel");
        }

    private:
        std::shared_ptr<Context> context_;
    };
};

template <class Rule, class Kernels = SampleKernels<Rule>>
__device__ void compute_item(const typename Kernels::Task& task, std::uint32_t item) {
    const std::uint32_t warp = item * Kernels::warps + threadIdx.x / 32;
    const std::uint32_t row = warp / task.stretches();
    if (row >= task.rows) return;
    const Frames first = task.frames.begin +
                         Frames{warp % task.stretches()} * Kernels::warp_frames + threadIdx.x % 32;
    // All loads come first, so that they are in flight together.
    float samples[Kernels::thread_frames];
    if constexpr (requires { &Rule::sample; }) {
#pragma unroll
        for (int i = 0; i < Kernels::thread_frames; ++i) {
            if (first + i * 32 < task.frames.end)
                samples[i] = Rule::sample(task, row, first + i * 32);
        }
    } else {
        Rule::samples(task, row, first, samples);
    }
#pragma unroll
    for (int i = 0; i < Kernels::thread_frames; ++i) {
        if (first + i * 32 < task.frames.end) task.out.store(row, first + i * 32, samples[i]);
    }
}

template <class Rule, class Kernels = SampleKernels<Rule>>
__global__ void __launch_bounds__(Kernels::threads)
    compute_samples(const __grid_constant__ TaskBundle<typename Kernels::Task> bundle) {
    std::uint32_t item = 0;
    const auto& task = bundle.find(blockIdx.x, item);
    compute_item<Rule>(task, item);
}

template <class Rule, class Kernels = SampleKernels<Rule>>
__global__ void __launch_bounds__(Kernels::threads)
    compute_listed_samples(const typename Kernels::Task* __restrict__ tasks) {
    if (blockIdx.x < tasks[blockIdx.y].items()) compute_item<Rule>(tasks[blockIdx.y], blockIdx.x);
}

template <class Rule>
const void* SampleKernels<Rule>::list_kernel() noexcept {
    return reinterpret_cast<const void*>(compute_listed_samples<Rule>);
}

template <class Rule>
const void* SampleKernels<Rule>::kernel() noexcept {
    return reinterpret_cast<const void*>(compute_samples<Rule>);
}

}  // namespace sincline::detail::cuda
