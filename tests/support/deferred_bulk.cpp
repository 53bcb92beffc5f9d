#include "tests/support/deferred_bulk.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "engine/generate/network.hpp"
#include "tests/support/emulated_wave.hpp"

namespace sincline::test {
namespace {

using namespace detail;

constexpr int spoiled = 0x7B;

struct Line {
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

class Mark final : public Fence {
public:
    Mark(std::mutex& mutex, Line& line) : mutex_{mutex}, line_{line}, count_{line.queued} {}

    [[nodiscard]] bool passed() const override {
        const std::scoped_lock lock{mutex_};
        return line_.done >= count_;
    }
    void wait() const override {
        const std::scoped_lock lock{mutex_};
        line_.run_to(count_);
    }
    [[nodiscard]] std::function<void()> as_work() const {
        return [&line = line_, count = count_] { line.run_to(count); };
    }

private:
    std::mutex& mutex_;
    Line& line_;
    std::size_t count_;
};

class DeferredBulk final : public Bulk {
public:
    DeferredBulk() : Bulk{open_device(Backend::cpu), {Backend::cuda}} {}
    ~DeferredBulk() override {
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
        return std::make_shared<Mark>(mutex_, lines_[stream]);
    }

    void follow(const Fence& fence, StreamHandle stream) override {
        queue(stream, dynamic_cast<const Mark&>(fence).as_work());
    }

    [[nodiscard]] FrameRange input_needed(const Fraction& ratio, FrameRange output,
                                          ClipFilter filter) const override {
        return cpu_->input_needed(ratio, output, filter);
    }

    void resample(std::span<const ClipJob> jobs, ClipFilter filter, int,
                  StreamHandle stream) override {
        queue(stream, [this, filter, kept = std::vector(jobs.begin(), jobs.end())] {
            cpu_->resample(kept, filter, 1, nullptr);
        });
    }

    [[nodiscard]] int convolution_block(Frames) const override { return cuda::fft4096::size; }

    void convolve(const ConvolveWave& wave, float* scratch, int, StreamHandle stream) override {
        queue(stream, [=] { emulate_wave(wave, scratch); });
    }

    void flag_non_finite(const std::vector<RowTask>& rows, std::byte* flags, int,
                         StreamHandle stream) override {
        queue(stream, [this, rows, flags] { cpu_->flag_non_finite(rows, flags, 1, nullptr); });
    }

    void amplify(std::span<const detail::amp::ClipJob> jobs, int, StreamHandle stream) override {
        // Many workers, so that it cuts clips as finely as a GPU does.
        queue(stream, [this, kept = std::vector(jobs.begin(), jobs.end())] {
            cpu_->amplify(kept, 5, nullptr);
        });
    }

    void advance(const BankJob& job, int, StreamHandle stream) override {
        queue(stream, [this, job] { cpu_->advance(job, 1, nullptr); });
    }

    std::unique_ptr<generate::Network> load(const generate::Model& model, Precision precision,
                                            StreamHandle) override {
        return std::make_unique<LateNetwork>(*this, cpu_->load(model, precision, nullptr));
    }

private:
    class LateNetwork final : public generate::Network {
    public:
        LateNetwork(DeferredBulk& bulk, std::unique_ptr<Network> cpu)
            : bulk_{bulk}, cpu_{std::move(cpu)} {}

        [[nodiscard]] std::size_t state_bytes() const noexcept override {
            return cpu_->state_bytes();
        }
        /// So little that chunks are cut into many runs.
        [[nodiscard]] std::size_t conditioning_bytes(int) const noexcept override { return 50'000; }

        void take_frames(const generate::FrameJob& job, int, StreamHandle stream) override {
            bulk_.queue(stream, [this, job] { cpu_->take_frames(job, 1, nullptr); });
        }
        void condition(const generate::ConditionJob& job, int, StreamHandle stream) override {
            bulk_.queue(stream, [this, job] { cpu_->condition(job, 1, nullptr); });
        }
        void generate(const generate::GenerateJob& job, int, StreamHandle stream) override {
            bulk_.queue(stream, [this, job] { cpu_->generate(job, 1, nullptr); });
        }

    private:
        DeferredBulk& bulk_;
        std::unique_ptr<Network> cpu_;
    };

    void queue(StreamHandle stream, std::function<void()> work) {
        const std::scoped_lock lock{mutex_};
        lines_[stream].work.push_back(std::move(work));
        ++lines_[stream].queued;
    }

    std::shared_ptr<Bulk> cpu_ = open_bulk({});
    std::mutex mutex_;
    std::deque<char> handles_;
    std::map<StreamHandle, Line> lines_;
    std::map<void*, std::size_t> held_;
};

}  // namespace

std::shared_ptr<Bulk> make_deferred_bulk() {
    return std::make_shared<DeferredBulk>();
}

}  // namespace sincline::test
