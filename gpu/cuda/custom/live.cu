// The author's launches, with our copies between them gathered into one launch each time.
#include <utility>

#include "engine/core/samples.hpp"
#include "engine/device/rows.hpp"
#include "engine/processors/custom/live.hpp"
#include "gpu/cuda/custom/kernels.hpp"
#include "gpu/cuda/driver/task_bundle.hpp"

namespace sincline::detail::cuda {
namespace {

struct CopyTask {
    static constexpr int threads = 256;

    Rows from, to;
    FrameRange frames;
    Frames silence;  ///< Before it, zero is written.
    int rows;
    bool samples;  ///< Otherwise they are words, which keep their bits.

    [[nodiscard]] constexpr std::uint32_t items() const noexcept {
        return static_cast<std::uint32_t>(divide_up(frames.size() * rows, threads));
    }
};

__global__ void copy_rows(const __grid_constant__ TaskBundle<CopyTask> bundle) {
    std::uint32_t item = 0;
    const CopyTask& task = bundle.find(blockIdx.x, item);
    const std::int64_t index = std::int64_t{item} * CopyTask::threads + threadIdx.x;
    const std::int64_t row = index / task.frames.size();
    const Frames frame = task.frames.begin + index % task.frames.size();
    if (row >= task.rows) return;
    // The source may be host memory, which the caches know nothing of.
    const std::uint32_t word =
        frame < task.silence ? 0 : __ldcv(&task.from.at<std::uint32_t>(row, frame));
    if (!task.samples) {
        task.to.at<std::uint32_t>(row, frame) = word;
    } else if (task.to.type == SampleType::float32) {
        task.to.at<float>(row, frame) = sanitized(__uint_as_float(word));
    } else {
        task.to.at<double>(row, frame) = sanitized(__uint_as_float(word));
    }
}

Rows rows_of(const custom::PlainRows& rows) {
    return {rows.data, rows.stride, 1, rows.range.begin};
}

class Launches final : public custom::LiveDevice {
public:
    explicit Launches(cudaStream_t stream) : stream_{stream} {}

    void read(const Ring& from, Frames silence, const custom::PlainRows& to) noexcept override {
        add({Rows::of(from), rows_of(to), to.range, silence, from.channels, false});
    }

    void write(const custom::PlainRows& from, const Ring& to) noexcept override {
        const Frames silence = from.data != nullptr ? from.range.begin : from.range.end;
        add({rows_of(from), Rows::of(to), from.range, silence, to.channels, true});
    }

    void copy_states(void* to, const void* from, std::ptrdiff_t from_stride, std::ptrdiff_t bytes,
                     int count) noexcept override {
        constexpr std::ptrdiff_t word = sizeof(std::uint32_t);
        add({{const_cast<void*>(from), from_stride / word},
             {to, bytes / word},
             {0, bytes / word},
             0,
             count,
             false});
    }

    bool call(const CustomSpec& spec, const CustomBlock& block) noexcept override {
        if (flush() != cudaSuccess || *job_failure != nullptr) return false;
        const cudaError_t error = launch_custom(spec, block, stream_);
        if (error == cudaSuccess) return true;
        // Only its own engine leaves. An error that spoils the device shows in the next launch too.
        *job_failure = cudaGetErrorString(error);
        cudaGetLastError();
        return false;
    }

    /// Returns the first error.
    cudaError_t flush() noexcept {
        if (error_ == cudaSuccess)
            error_ = copies_.launch(reinterpret_cast<const void*>(copy_rows), CopyTask::threads,
                                    stream_);
        copies_.count = 0;
        return error_;
    }

    const char** job_failure = nullptr;  ///< As in the StageState of the job at hand.

private:
    static cudaError_t launch_custom(const CustomSpec& spec, const CustomBlock& block,
                                     cudaStream_t stream) noexcept try {
        return static_cast<cudaError_t>(spec.cuda(block, stream));
    } catch (...) {
        return cudaErrorUnknown;
    }

    void add(const CopyTask& task) noexcept {
        if (copies_.full()) flush();
        copies_.add(task);
    }

    cudaStream_t stream_;
    cudaError_t error_ = cudaSuccess;
    TaskBundle<CopyTask> copies_{};
};

class Live final : public JobListKernel<std::pair<StageIo, StageState>> {
public:
    explicit Live(const LiveSetup& setup) : launches_{setup.stream} {
        load_kernel(reinterpret_cast<const void*>(copy_rows));
    }

    void add(const StageIo& io, const StageState& state) noexcept override { keep({io, state}); }

private:
    cudaError_t launch_jobs(std::span<std::pair<StageIo, StageState>> jobs) noexcept override {
        for (const auto& [io, state] : jobs) {
            launches_.job_failure = state.failure;
            custom::run_live(io, state, launches_);
        }
        return launches_.flush();
    }

    Launches launches_;
};

}  // namespace

std::unique_ptr<LiveKernel> custom_live(const LiveSetup& setup) {
    return std::make_unique<Live>(setup);
}

}  // namespace sincline::detail::cuda
