// Live jobs go through a mailbox in mapped memory, to a launch or to a kernel that is waiting.
#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "engine/core/os/wait.hpp"
#include "engine/processors/resample/resample_plan.hpp"
#include "gpu/cuda/resample/kernels.hpp"
#include "gpu/cuda/resample/live_tiling.hpp"
#include "gpu/cuda/resample/step.hpp"

namespace sincline::detail::cuda {
namespace {

// Anyone's cudaFree or module load waits for a running kernel, so a resident one is replaced
// this often.
constexpr std::chrono::milliseconds resident_life{50};

class Live final : public LiveKernel {
public:
    explicit Live(const LiveSetup& setup)
        : context_{setup.context},
          mapping_{context_.map(memory_)},
          workspace_{context_.allocate(sizeof(Workspace))},
          resident_{setup.resident_stream != nullptr},
          channel_{static_cast<Mailbox*>(mapping_.get()), static_cast<Workspace*>(workspace_.get()),
                   resident_ ? setup.resident_stream : setup.stream,
                   static_cast<std::uint32_t>(context_.multiprocessors())} {
        load_step_kernels();
    }
    Live(const Live&) = delete;
    Live& operator=(const Live&) = delete;

    ~Live() override {
        if (!context_.usable()) return;
        ++command_.instance;
        post();
        const Context::Scope scope{context_};
        cudaStreamSynchronize(channel_.stream);
    }

    [[nodiscard]] bool fetches_input() const noexcept override { return true; }
    [[nodiscard]] bool signals() const noexcept override { return true; }
    [[nodiscard]] bool full() const noexcept override { return first_job_ + jobs_ == most_jobs; }

    void add(const StageIo& io, const StageState& state) noexcept override {
        const ResampleJob job = ResamplePlan::job(io, state);
        mailbox_.jobs[first_job_ + jobs_++] = job;
        tiles_ = std::max(tiles_, ResampleTiling{job}.tiles);
    }

    cudaError_t launch() noexcept override {
        ++command_.sequence;
        command_.jobs = jobs_;
        command_.tiles = std::exchange(tiles_, 0);
        const std::uint32_t first = std::exchange(first_job_, first_job_ + jobs_);
        jobs_ = 0;
        if (!resident_) return launch_step(channel_, command_, first, mailbox_.jobs);
        post();
        return cudaSuccess;
    }

    void clear() noexcept override { first_job_ = jobs_ = tiles_ = 0; }

    cudaError_t query() noexcept override {
        // The kernel says `done` before `ended`, so they are read the other way round.
        const bool ended = resident_ && load(mailbox_.ended) == command_.instance;
        if (load(mailbox_.done) == command_.sequence) return cudaSuccess;
        const cudaError_t error = ended ? start_resident(command_.sequence - 1) : cudaSuccess;
        return error != cudaSuccess ? error : cudaErrorNotReady;
    }

    cudaError_t tidy() noexcept override {
        const bool old = resident_ && Clock::now() - started_ > resident_life;
        return old ? start_resident(command_.sequence) : cudaSuccess;
    }

    cudaError_t get_ready() noexcept override {
        Command empty = command_;
        empty.jobs = 0;
        return launch_step(channel_, empty, 0, mailbox_.jobs);
    }

private:
    static std::uint32_t load(std::uint32_t& flag) noexcept {
        return std::atomic_ref{flag}.load(std::memory_order_acquire);
    }

    void post() noexcept {
        std::atomic_ref{mailbox_.command}.store(std::bit_cast<std::uint64_t>(command_),
                                                std::memory_order_release);
    }

    /// Any kernel that is still there sees that the commands are no longer its own, and ends.
    cudaError_t start_resident(int last_sequence) noexcept {
        ++command_.instance;
        post();
        Command last = command_;
        last.sequence = last_sequence;
        started_ = Clock::now();
        const Context::Scope scope{context_};
        return launch_resident(channel_, last);
    }

    Context& context_;
    HostMemory memory_{sizeof(Mailbox)};
    Mailbox& mailbox_ = *memory_.as<Mailbox>();
    DeviceMemory mapping_, workspace_;
    bool resident_;
    Channel channel_;
    Command command_{};
    std::uint32_t first_job_ = 0;  // jobs before it belong to launches in flight
    std::uint32_t jobs_ = 0;
    std::uint32_t tiles_ = 0;
    Clock::time_point started_;
};

}  // namespace

std::unique_ptr<LiveKernel> resample_live(const LiveSetup& setup) {
    return std::make_unique<Live>(setup);
}

}  // namespace sincline::detail::cuda
