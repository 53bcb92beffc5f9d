#include "tests/support/deferred_runtime.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "engine/generate/kernels.hpp"
#include "engine/processors/amp/kernels.hpp"
#include "engine/processors/bank_chain/kernels.hpp"
#include "engine/processors/convolve/kernels.hpp"
#include "engine/processors/custom/clips.hpp"
#include "engine/processors/custom/custom_plan.hpp"
#include "engine/processors/custom/kernels.hpp"
#include "engine/processors/gain/kernels.hpp"
#include "engine/processors/mel/kernels.hpp"
#include "engine/processors/resample/kernels.hpp"
#include "tests/support/emulated_wave.hpp"

namespace sincline::test {
namespace {

using namespace detail;

constexpr int spoiled = 0x7B;

struct StreamQueue {
    std::deque<std::function<void()>> work;
    std::size_t queued = 0, done = 0;

    void run_to(std::size_t count) {
        while (done < count) {
            const auto next = std::move(work.front());
            work.pop_front();
            ++done;
            next();
        }
    }
};

class QueueFence final : public Fence {
public:
    QueueFence(std::mutex& mutex, StreamQueue& queue)
        : mutex_{mutex}, queue_{queue}, count_{queue.queued} {}

    [[nodiscard]] bool passed() const override {
        const std::scoped_lock lock{mutex_};
        return queue_.done >= count_;
    }
    void wait() const override {
        const std::scoped_lock lock{mutex_};
        queue_.run_to(count_);
    }
    [[nodiscard]] std::function<void()> as_work() const {
        return [&queue = queue_, count = count_] { queue.run_to(count); };
    }

private:
    std::mutex& mutex_;
    StreamQueue& queue_;
    std::size_t count_;
};

class DeferredRuntime final : public Runtime {
public:
    DeferredRuntime();
    ~DeferredRuntime() override {
        for (const auto& [address, bytes] : held_) cpu_->free(address, nullptr);
    }

    void check_address(const void*, const std::string&) override {}
    void check_stream(StreamHandle) override {}

    std::shared_ptr<void> make_stream() override {
        const std::scoped_lock lock{mutex_};
        return {&handles_.emplace_back(), [](void*) {}};
    }

    void* allocate(std::size_t bytes, StreamHandle stream) override {
        void* address = cpu_->allocate(bytes, nullptr);
        std::memset(address, spoiled, bytes);
        // Late too, as its last user's work would be.
        queue(stream, [=] { std::memset(address, spoiled, bytes); });
        const std::scoped_lock lock{mutex_};
        held_[address] = bytes;
        return address;
    }

    void free(void* address, StreamHandle stream) noexcept override {
        queue(stream, [this, address] { std::memset(address, spoiled, held_[address]); });
    }

    void copy(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
        queue(stream, [=] { std::memcpy(to, from, bytes); });
    }

    FencePointer fence(StreamHandle stream) override {
        const std::scoped_lock lock{mutex_};
        return std::make_shared<QueueFence>(mutex_, queues_[stream]);
    }

    void follow(const Fence& fence, StreamHandle stream) override {
        queue(stream, dynamic_cast<const QueueFence&>(fence).as_work());
    }

    [[nodiscard]] Runtime& cpu() const noexcept { return *cpu_; }

    void queue(StreamHandle stream, std::function<void()> work) {
        const std::scoped_lock lock{mutex_};
        queues_[stream].work.push_back(std::move(work));
        ++queues_[stream].queued;
    }

private:
    [[nodiscard]] const BatchKernels& kernels() const noexcept override { return kernels_; }

    std::shared_ptr<Runtime> cpu_ = open_runtime({});
    std::mutex mutex_;
    std::deque<char> handles_;
    std::map<StreamHandle, StreamQueue> queues_;
    std::map<void*, std::size_t> held_;
    BatchKernels kernels_;
};

template <class Kernel>
class Late : public Kernel {
public:
    explicit Late(DeferredRuntime& runtime) : runtime_{runtime} {}

protected:
    [[nodiscard]] Kernel& cpu() const { return runtime_.cpu().clip_kernel<Kernel>(); }

    DeferredRuntime& runtime_;
};

struct LateResampler final : Late<ResampleClipKernel> {
    using Late::Late;

    [[nodiscard]] FrameRange input_needed(const Fraction& ratio, FrameRange output,
                                          ClipFilter filter) const override {
        return cpu().input_needed(ratio, output, filter);
    }
    void run(std::span<const ClipJob> jobs, ClipFilter filter, int, StreamHandle stream) override {
        runtime_.queue(stream, [this, filter, kept = std::vector(jobs.begin(), jobs.end())] {
            cpu().run(kept, filter, 1, nullptr);
        });
    }
};

struct LateBank final : Late<ResampleBankKernel> {
    using Late::Late;

    void advance(const BankJob& job, int, StreamHandle stream) override {
        auto& kernel = static_cast<BankKernel&>(runtime_.cpu().bank_kernel(resample_kind));
        runtime_.queue(stream, [&kernel, job] { kernel.advance(job, 1, nullptr); });
    }
};

struct LateBankChain final : Late<BankChainKernel> {
    using Late::Late;

    void run(const bank_chain::Job& job, int, StreamHandle stream) override {
        runtime_.queue(stream, [job] { bank_chain_on_cpu(job, 1); });
    }
};

struct LateConvolver final : Late<ConvolveClipKernel> {
    using Late::Late;

    [[nodiscard]] int block_frames(Frames) const override { return cuda::fft4096::size; }
    void run(const ConvolveWave& wave, float* scratch, int, StreamHandle stream) override {
        runtime_.queue(stream, [=] { emulate_wave(wave, scratch); });
    }
    void flag_non_finite(const std::vector<RowTask>& rows, std::byte* flags, int,
                         StreamHandle stream) override {
        runtime_.queue(stream,
                       [this, rows, flags] { cpu().flag_non_finite(rows, flags, 1, nullptr); });
    }
};

struct LateAmp final : Late<AmpClipKernel> {
    using Late::Late;

    void run(std::span<const detail::amp::ClipJob> jobs, int, StreamHandle stream) override {
        // Many workers, so that it cuts clips as finely as a GPU does.
        runtime_.queue(stream, [this, kept = std::vector(jobs.begin(), jobs.end())] {
            cpu().run(kept, 5, nullptr);
        });
    }
};

struct LateGain final : Late<StageKernel> {
    using Late::Late;

    void run(std::span<const StageJob> jobs, const ClipContext& context) override {
        for (const StageJob& job : jobs)
            runtime_.queue(context.stream, [kept = gain_job(job)] { gain_on_cpu(kept); });
    }
};

struct LateMel final : Late<MelKernel> {
    using Late::Late;

    void run(const std::shared_ptr<const mel::Design>& design, std::span<const mel::Job> jobs,
             const ClipContext& context) override {
        runtime_.queue(context.stream, [design, kept = std::vector(jobs.begin(), jobs.end())] {
            mel_on_cpu(design->tables(), kept, 1);
        });
    }
};

/// It calls the `cuda` function when its turn comes, so that must compute on the host.
struct LateCustom final : Late<StageKernel> {
    using Late::Late;

    void run(std::span<const StageJob> jobs, const ClipContext& context) override {
        for (const StageJob& job : jobs) {
            const auto& plan = custom::CustomStage::plan_of(job);
            const HostMemory& constants = plan.constants();
            const auto kept = std::make_shared<std::vector<std::byte>>(
                constants.data(), constants.data() + constants.size());
            custom::CustomStage::for_each_block(job, kept->data(), [&](const CustomBlock& block) {
                runtime_.queue(context.stream,
                               [kept, block, call = plan.spec().cuda] { call(block, nullptr); });
            });
        }
    }
};

class LateNetwork final : public generate::Network {
public:
    LateNetwork(DeferredRuntime& runtime, std::unique_ptr<Network> cpu)
        : runtime_{runtime}, cpu_{std::move(cpu)} {}

    [[nodiscard]] std::size_t state_bytes() const noexcept override { return cpu_->state_bytes(); }
    /// So little that chunks are cut into many runs.
    [[nodiscard]] std::size_t conditioning_bytes(int) const noexcept override { return 50'000; }

    void take_frames(const generate::FrameJob& job, int, StreamHandle stream) override {
        runtime_.queue(stream, [this, job] { cpu_->take_frames(job, 1, nullptr); });
    }
    void condition(const generate::ConditionJob& job, int, StreamHandle stream) override {
        runtime_.queue(stream, [this, job] { cpu_->condition(job, 1, nullptr); });
    }
    void generate(const generate::GenerateJob& job, int, StreamHandle stream) override {
        runtime_.queue(stream, [this, job] { cpu_->generate(job, 1, nullptr); });
    }

private:
    DeferredRuntime& runtime_;
    std::unique_ptr<Network> cpu_;
};

struct LateGenerator final : Late<GeneratorKernel> {
    using Late::Late;

    std::unique_ptr<generate::Network> load(const generate::Model& model,
                                            Precision precision) override {
        return std::make_unique<LateNetwork>(runtime_, cpu().load(model, precision));
    }
};

template <class Kernel>
std::unique_ptr<BatchKernel> make(DeferredRuntime& runtime) {
    return std::make_unique<Kernel>(runtime);
}

DeferredRuntime::DeferredRuntime() : Runtime{open_device(Backend::cpu), {Backend::cuda}} {
    using Row = KernelRow<void, DeferredRuntime>;
    static constexpr Row rows[] = {
        {.kind = &resample_kind, .clips = make<LateResampler>, .bank = make<LateBank>},
        {.kind = &convolve_kind, .clips = make<LateConvolver>},
        {.kind = &amp_kind, .clips = make<LateAmp>},
        {.kind = &gain_kind, .clips = make<LateGain>},
        {.kind = &mel_kind, .clips = make<LateMel>},
        {.kind = &bank_chain_kind, .bank = make<LateBankChain>},
        {.kind = &custom_kind, .clips = make<LateCustom>},
        {.kind = &generator_kind, .clips = make<LateGenerator>},
    };
    kernels_.make(std::span<const Row>{rows}, *this);
}

}  // namespace

std::shared_ptr<Runtime> make_deferred_runtime() {
    return std::make_shared<DeferredRuntime>();
}

}  // namespace sincline::test
