#include "gpu/cuda/driver/queue.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "engine/core/os/wait.hpp"
#include "gpu/cuda/driver/contention_probe.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"
#include "gpu/cuda/driver/queue_kernel.hpp"

namespace sincline::detail::cuda {
namespace {

using namespace std::chrono_literals;

class CudaQueue final : public Queue {
public:
    CudaQueue(std::shared_ptr<Context> context, bool resident, std::shared_ptr<CUstream_st> stream)
        : context_{std::move(context)}, mapping_{context_->map(memory_)} {
        const Context::Scope scope{*context_};
        stream_ = stream ? std::move(stream) : make_stream();
        if (resident) resident_stream_ = make_stream();
        load_queue_kernel();
        const LiveSetup setup{*context_, stream_.get(), resident_stream_.get()};
        for (const CudaKernelRow& row : kernel_table()) {
            if (row.live != nullptr) kernels_.push_back({row.kind, row.live(setup)});
        }
        // A kernel that signals goes last, so that its signal stands for the others too.
        std::ranges::partition(kernels_,
                               [](const Entry& entry) { return !entry.kernel->signals(); });
    }

    CudaQueue(const CudaQueue&) = delete;
    CudaQueue& operator=(const CudaQueue&) = delete;

    ~CudaQueue() override {
        if (!context_->usable()) return;
        const Context::Scope scope{*context_};
        cudaStreamSynchronize(stream_.get());
        if (probe_) cudaStreamSynchronize(probe_stream_.get());
    }

    void add(const Kind& kind, const StageIo& io, const StageState& state) override {
        Entry& entry = *std::ranges::find(kernels_, &kind, &Entry::kind);
        if (entry.kernel->full() || fetches_ == QueueMailbox::most_fetches)
            static_cast<void>(finish());
        if (io.fresh_range.size() > 0 && !entry.kernel->fetches_input())
            mailbox_.fetches[fetches_++] = {io.fresh, io.history, io.fresh_range};
        entry.kernel->add(io, state);
        entry.waiting = true;
    }

    void barrier() override {
        // Launches keep their order, but a resident kernel lies outside that.
        resident_stream_ ? static_cast<void>(finish()) : launch();
    }

    const char* finish() override {
        launch();
        if (std::exchange(unsignalled_, false)) {
            ++sequence_;
            guarded([&] { signal(); });
        }
        const auto launched = Clock::now();
        auto next_query = launched + 500us;
        auto seen_busy = launched;  // not the end of the wait, which a stalled host would put off
        wait_until([&] {
            const auto now = Clock::now();
            if (failure_ != nullptr || done()) return true;
            seen_busy = now;
            if (now > next_query) {
                guarded([&] { ask_driver(); });
                next_query = Clock::now() + 500us;
            }
            return false;
        });
        // One probe can slip in between two of a model's kernels, so the last few count.
        if (probe_ && probe_->held_since(launched - 10ms)) contended_ += seen_busy - launched;
        step_has_begun_ = false;
        launched_fetches_ = fetches_ = 0;
        for (const Entry& entry : kernels_) entry.kernel->clear();
        return failure_;
    }

    void tidy() override {
        if (!resident_stream_) return;
        for (const Entry& entry : kernels_) {
            if (failure_ == nullptr) note(entry.kernel->tidy());
        }
    }

    void get_ready() override {
        if (resident_stream_) return;
        if (probe_) guarded([&] { note(probe_->run()); });
        // Beside a model each launch waits for one of its kernels, and holds up the step behind it.
        if (probe_ && probe_->held_since(Clock::now() - 1s)) return;
        // It repeats the last signal, which takes the same path through the driver as the next.
        guarded([&] { signaller_ != nullptr ? note(signaller_->get_ready()) : signal(); });
    }

    void watch_contention() override {
        const Context::Scope scope{*context_};
        probe_stream_ = make_stream();
        probe_.emplace(*context_, probe_stream_.get());
    }

    [[nodiscard]] std::int64_t contended_ns() const noexcept override { return contended_.count(); }

private:
    struct Entry {
        const Kind* kind = nullptr;
        std::unique_ptr<LiveKernel> kernel;
        bool waiting = false;
    };

    [[nodiscard]] std::shared_ptr<CUstream_st> make_stream() const {
        int lowest = 0, highest = 0;
        cudaStream_t stream = nullptr;
        check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "creating a stream");
        check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, highest),
              "creating a stream");
        return own(context_, stream, cudaStreamDestroy);
    }

    /// With the context current, unless the queue has failed.
    template <class Work>
    void guarded(Work work) noexcept {
        if (!context_->usable()) failure_ = "CUDA cannot be used after fork()";
        if (failure_ != nullptr) return;
        const Context::Scope scope{*context_};
        work();
    }

    void note(cudaError_t error) noexcept {
        if (error == cudaSuccess) return;
        failure_ = cudaGetErrorString(error);
        // Earlier launches must be over before their memory is used for anything else.
        const Context::Scope scope{*context_};
        cudaStreamSynchronize(stream_.get());
        if (resident_stream_) cudaStreamSynchronize(resident_stream_.get());
        cudaGetLastError();
    }

    [[nodiscard]] QueueMailbox& on_device() const noexcept {
        return *static_cast<QueueMailbox*>(mapping_.get());
    }

    /// A worker with no beat, or no time to spare, has not probed in get_ready().
    void begin_step() noexcept {
        if (std::exchange(step_has_begun_, true) || !probe_) return;
        if (!probe_->ran_since(Clock::now() - 1ms)) guarded([&] { note(probe_->run()); });
    }

    void launch() noexcept {
        if (!context_->usable()) failure_ = "CUDA cannot be used after fork()";
        if (const std::uint32_t first = std::exchange(launched_fetches_, fetches_);
            first < fetches_) {
            begin_step();
            guarded([&] {
                note(launch_fetch({mailbox_.fetches + first, fetches_ - first},
                                  on_device().fetches + first, stream_.get()));
            });
        }
        for (Entry& entry : kernels_) {
            if (!std::exchange(entry.waiting, false) || failure_ != nullptr) continue;
            LiveKernel& kernel = *entry.kernel;
            if (kernel.signals() && resident_stream_) {
                note(kernel.launch());  // it only posts its jobs, and so needs no context
                continue;
            }
            begin_step();
            guarded([&] { note(kernel.launch()); });
            unsignalled_ = !kernel.signals();
            if (kernel.signals()) signaller_ = &kernel;
        }
    }

    void signal() noexcept {
        signaller_ = nullptr;
        note(launch_signal(&on_device().done, sequence_, stream_.get()));
    }

    [[nodiscard]] bool done() noexcept {
        for (auto entry = kernels_.rbegin(); entry != kernels_.rend() && entry->kernel->signals();
             ++entry) {
            const cudaError_t state = entry->kernel->query();
            if (state == cudaErrorNotReady) return false;
            note(state);
        }
        return std::atomic_ref{mailbox_.done}.load(std::memory_order_acquire) == sequence_;
    }

    /// A kernel that faults never signals.
    void ask_driver() noexcept {
        for (cudaStream_t stream : {stream_.get(), resident_stream_.get()}) {
            const cudaError_t state = stream != nullptr ? cudaStreamQuery(stream) : cudaSuccess;
            if (state != cudaErrorNotReady) note(state);
        }
    }

    std::shared_ptr<Context> context_;
    HostMemory memory_{sizeof(QueueMailbox)};
    QueueMailbox& mailbox_ = *memory_.as<QueueMailbox>();
    DeviceMemory mapping_;
    std::shared_ptr<CUstream_st> stream_, resident_stream_, probe_stream_;
    std::optional<ContentionProbe> probe_;
    std::chrono::nanoseconds contended_{};
    bool step_has_begun_ = false;
    std::vector<Entry> kernels_;
    std::uint32_t launched_fetches_ = 0, fetches_ = 0;
    std::uint32_t sequence_ = 0;
    bool unsignalled_ = false;         // the stream ends with a launch that does not signal
    LiveKernel* signaller_ = nullptr;  // of the last step, unless that was our own kernel
    const char* failure_ = nullptr;
};

}  // namespace

std::unique_ptr<Queue> make_queue(std::shared_ptr<Context> context, bool resident,
                                  std::shared_ptr<CUstream_st> stream) {
    return std::make_unique<CudaQueue>(std::move(context), resident, std::move(stream));
}

}  // namespace sincline::detail::cuda
