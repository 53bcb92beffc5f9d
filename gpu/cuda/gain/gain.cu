#include "engine/core/samples.hpp"
#include "gpu/cuda/driver/task_bundle.hpp"
#include "gpu/cuda/gain/kernels.hpp"

namespace sincline::detail::cuda {
namespace {

constexpr int threads = 256;
constexpr int item_frames = 8 * threads;

/// A thread block takes a stretch of one row.
struct GainTask : GainJob {
    [[nodiscard]] constexpr std::uint32_t row_items() const noexcept {
        return static_cast<std::uint32_t>(divide_up(frames.size(), item_frames));
    }
    [[nodiscard]] constexpr std::uint32_t items() const noexcept {
        return static_cast<std::uint32_t>(rows) * row_items();
    }
};

__global__ void __launch_bounds__(threads)
    scale(const __grid_constant__ TaskBundle<GainTask> bundle) {
    std::uint32_t item = 0;
    const GainTask& task = bundle.find(blockIdx.x, item);
    const std::uint32_t row = item / task.row_items();
    const Frames first =
        task.frames.begin + Frames{item % task.row_items()} * item_frames + threadIdx.x;
    // All loads come first, so that they are in flight together.
    float samples[item_frames / threads];
#pragma unroll
    for (int i = 0; i < std::ssize(samples); ++i) {
        const Frames frame = first + i * threads;
        if (frame >= task.frames.end) continue;
        const float sample = task.in.at<float>(row, frame);
        samples[i] = task.factors.data == nullptr
                         ? sample * task.factor
                         : sanitized(sample * __ldcv(&task.factors.at<float>(0, frame)));
    }
#pragma unroll
    for (int i = 0; i < std::ssize(samples); ++i) {
        const Frames frame = first + i * threads;
        if (frame >= task.frames.end) continue;
        if (task.out.type == SampleType::float32) {
            task.out.at<float>(row, frame) = samples[i];
        } else {
            task.out.at<double>(row, frame) = samples[i];
        }
    }
}

template <class Job, class ToGain>
cudaError_t launch_all(std::span<Job> jobs, ToGain to_gain, cudaStream_t stream) noexcept {
    TaskBundle<GainTask> bundle;
    cudaError_t error = cudaSuccess;
    for (std::size_t i = 0; i < jobs.size() && error == cudaSuccess; ++i) {
        if (const GainTask task{to_gain(jobs[i])}; task.frames.size() > 0) bundle.add(task);
        if (bundle.full() || i + 1 == jobs.size())
            error = bundle.launch(reinterpret_cast<const void*>(scale), threads, stream);
    }
    return error;
}

class Live final : public JobListKernel<GainJob> {
public:
    explicit Live(const LiveSetup& setup) : stream_{setup.stream} {
        load_kernel(reinterpret_cast<const void*>(scale));
    }

    void add(const StageIo& io, const StageState& state) noexcept override {
        keep(GainJob::live(io, state));
    }

private:
    cudaError_t launch_jobs(std::span<GainJob> jobs) noexcept override {
        return launch_all(jobs, std::identity{}, stream_);
    }

    cudaStream_t stream_;
};

class Clips final : public GainClipKernel {
public:
    explicit Clips(const BatchSetup& setup) : context_{setup.context} {
        load_kernel(reinterpret_cast<const void*>(scale));
    }

    void run(std::span<const StageJob> jobs, const ClipContext& where) override {
        const auto scope = enter(*context_);
        check(launch_all(jobs, gain_job, native(where.stream)), "launching a gain");
    }

private:
    std::shared_ptr<Context> context_;
};

}  // namespace

std::unique_ptr<LiveKernel> gain_live(const LiveSetup& setup) {
    return std::make_unique<Live>(setup);
}

std::unique_ptr<BatchKernel> gain_clips(const BatchSetup& setup) {
    return std::make_unique<Clips>(setup);
}

}  // namespace sincline::detail::cuda
