#include "gpu/cuda/queue.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <memory>
#include <utility>
#include <vector>

#include "engine/core/wait.hpp"
#include "gpu/cuda/amp/live.hpp"
#include "gpu/cuda/convolve_live.hpp"
#include "gpu/cuda/resample_tiling.hpp"
#include "gpu/cuda/step.hpp"

namespace sincline::detail::cuda {
namespace {

using namespace std::chrono_literals;

// Anyone's cudaFree or module load waits for a running kernel, so a resident one is replaced
// this often.
constexpr auto resident_life = 50ms;

class CudaQueue final : public Queue {
public:
    CudaQueue(std::shared_ptr<Context> context, bool resident)
        : context_{std::move(context)},
          mapping_{context_->map(memory_)},
          workspace_{context_->allocate(sizeof(Workspace))},
          channel_{static_cast<Mailbox*>(mapping_.get()), static_cast<Workspace*>(workspace_.get()),
                   nullptr, static_cast<std::uint32_t>(context_->multiprocessors())},
          resident_{resident} {
        const Context::Scope scope{*context_};
        int lowest = 0, highest = 0;
        check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "creating a stream");
        check(cudaStreamCreateWithPriority(&channel_.stream, cudaStreamNonBlocking, highest),
              "creating a stream");
        launcher_.stream = channel_.stream;
        if (resident) {
            check(cudaStreamCreateWithPriority(&launcher_.stream, cudaStreamNonBlocking, highest),
                  "creating a stream");
        }
        ConvolveLauncher::load_kernels();
        amps_ = std::make_unique<AmpLauncher>(*context_);
        convolvers_.reserve(most_jobs);
    }

    CudaQueue(const CudaQueue&) = delete;
    CudaQueue& operator=(const CudaQueue&) = delete;

    ~CudaQueue() override {
        if (!context_->usable()) return;
        ++command_.instance;
        post();
        const Context::Scope scope{*context_};
        cudaStreamSynchronize(channel_.stream);
        cudaStreamDestroy(channel_.stream);
        if (resident_) cudaStreamDestroy(launcher_.stream);
    }

    void add(const ResampleJob& job) override {
        if (first_job_ + jobs_ == most_jobs) static_cast<void>(finish());
        mailbox_.jobs[first_job_ + jobs_++] = job;
        tiles_ = std::max(tiles_, ResampleTiling{job}.tiles);
    }

    void add(const live::Job& job) override {
        if (convolvers_.size() == most_jobs) static_cast<void>(finish());
        if (ResampleJob fetch{.io = job.io(), .filter = {}}; fetch.io.fresh_range.size() > 0) {
            fetch.io.output_range = {};
            add(fetch);
        }
        convolvers_.push_back(job);
    }

    void add(const amp::Job& job) override {
        if (amps_->full()) static_cast<void>(finish());
        amps_->add(job);
    }

    void barrier() override {
        // Launches keep their order. The mailbox holds one command at a time.
        if (resident_) return static_cast<void>(finish());
        submit();
        unflagged_ = launch_others() || unflagged_;
    }

    const char* finish() override {
        submit();
        if (!resident_ && (launch_others() || unflagged_)) {
            unflagged_ = false;
            ++command_.sequence;
            get_ready();  // which sets the flag
        }
        auto next_query = Clock::now() + 500us;
        wait_until([&] {
            if (failure_ != nullptr) return true;
            // The kernel says `done` before `ended`, so they are read the other way round.
            const bool ended = resident_ && !resident_running();
            if (load(mailbox_.done) == command_.sequence) return true;
            if (ended) start_resident(command_.sequence - 1);
            if (Clock::now() > next_query) {
                ask_driver();
                next_query = Clock::now() + 500us;
            }
            return false;
        });
        first_job_ = 0;
        if (resident_ && launch_others()) {
            const Context::Scope scope{*context_};
            note(cudaStreamSynchronize(launcher_.stream));
        }
        amps_->clear();
        return failure_;
    }

    void tidy() override {
        if (resident_ && failure_ == nullptr && Clock::now() - started_ > resident_life) {
            start_resident(command_.sequence);
        }
    }

    void get_ready() override {
        if (resident_ || failure_ != nullptr) return;
        // A launch with no jobs takes the same path through the driver, and repeats the last flag.
        Command empty = command_;
        empty.jobs = 0;
        const Context::Scope scope{*context_};
        note(launch_step(channel_, empty, 0, mailbox_.jobs));
    }

private:
    static std::uint32_t load(std::uint32_t& flag) noexcept {
        return std::atomic_ref{flag}.load(std::memory_order_acquire);
    }

    void post() noexcept {
        std::atomic_ref{mailbox_.command}.store(std::bit_cast<std::uint64_t>(command_),
                                                std::memory_order_release);
    }

    void note(cudaError_t error) noexcept {
        if (error == cudaSuccess) return;
        failure_ = cudaGetErrorString(error);
        // Earlier launches must be over before their memory is used for anything else.
        cudaStreamSynchronize(channel_.stream);
        cudaStreamSynchronize(launcher_.stream);
        cudaGetLastError();
    }

    void submit() noexcept {
        if (!context_->usable()) failure_ = "CUDA cannot be used after fork()";
        if (jobs_ > 0 && failure_ == nullptr) {
            ++command_.sequence;
            command_.jobs = jobs_;
            unflagged_ = false;
            command_.tiles = tiles_;
            if (resident_) {
                post();
            } else {
                const Context::Scope scope{*context_};
                note(launch_step(channel_, command_, first_job_, mailbox_.jobs));
            }
        }
        first_job_ += std::exchange(jobs_, 0);
        tiles_ = 0;
    }

    /// Launches the amps, and the convolvers' rounds side by side. Says whether there were any.
    bool launch_others() noexcept {
        const bool any = (amps_->waiting() || !convolvers_.empty()) && failure_ == nullptr;
        if (any) {
            const Context::Scope scope{*context_};
            if (amps_->waiting()) note(amps_->launch(launcher_.stream));
            for (bool more = true; std::exchange(more, false); launcher_.launch()) {
                for (live::Job& job : convolvers_) more = job.next_round(launcher_) || more;
            }
            note(launcher_.error);
        }
        convolvers_.clear();
        return any;
    }

    [[nodiscard]] bool resident_running() noexcept {
        return load(mailbox_.ended) != command_.instance;
    }

    /// Any kernel that is still there sees that the commands are no longer its own, and ends.
    void start_resident(int last_sequence) noexcept {
        ++command_.instance;
        post();
        Command last = command_;
        last.sequence = last_sequence;
        const Context::Scope scope{*context_};
        note(launch_resident(channel_, last));
        started_ = Clock::now();
    }

    /// A kernel that faults never sets its flag.
    void ask_driver() noexcept {
        const Context::Scope scope{*context_};
        const cudaError_t state = cudaStreamQuery(channel_.stream);
        if (state != cudaErrorNotReady) note(state);
    }

    std::shared_ptr<Context> context_;
    HostMemory memory_{sizeof(Mailbox)};
    Mailbox& mailbox_ = *memory_.as<Mailbox>();
    DeviceMemory mapping_;
    DeviceMemory workspace_;
    Channel channel_;
    bool resident_;
    std::vector<live::Job> convolvers_;
    ConvolveLauncher launcher_;  // beside a resident kernel, on a stream of its own
    std::unique_ptr<AmpLauncher> amps_;
    Command command_{};
    std::uint32_t first_job_ = 0;  // jobs before it belong to launches in flight
    std::uint32_t jobs_ = 0;
    std::uint32_t tiles_ = 0;
    bool unflagged_ = false;  // the last launch was one that sets no flag
    Clock::time_point started_;
    const char* failure_ = nullptr;
};

}  // namespace

std::unique_ptr<Queue> make_queue(std::shared_ptr<Context> context, bool resident) {
    return std::make_unique<CudaQueue>(std::move(context), resident);
}

}  // namespace sincline::detail::cuda
