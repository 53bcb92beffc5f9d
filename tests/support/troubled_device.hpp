// Wraps a real device, and makes it stall, fail or take its worker thread down on request.
#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "engine/core/os/wait.hpp"
#include "engine/device/device.hpp"
#include "tests/support/system.hpp"

namespace sincline::test {

enum class Trouble : std::uint8_t { none, stall, failure, death };

class TroubledDevice final : public detail::Device {
public:
    /// It calls itself `claimed`, so that a CPU can stand in for a GPU that is to be left.
    TroubledDevice(Backend real, Backend claimed)
        : real_{detail::open_device(real)}, claimed_{claimed} {}

    std::atomic<Trouble> trouble{Trouble::none};
    std::atomic<int> jobs{0};
    std::atomic<int> steps{0};
    std::atomic<bool> stalled{false};
    /// The next step claims to have waited this long for other work.
    std::atomic<std::int64_t> contended_ns{0};

    [[nodiscard]] Backend backend() const noexcept override { return claimed_; }
    detail::DeviceMemory allocate(std::size_t bytes) override { return real_->allocate(bytes); }
    detail::DeviceMemory allocate_ring(const detail::Ring& shape) override {
        return real_->allocate_ring(shape);
    }
    detail::DeviceMemory map(const detail::HostMemory& memory) override {
        return real_->map(memory);
    }
    detail::DeviceMemory load(const detail::Kind& kind, SampleType type,
                              const detail::HostMemory& constants) override {
        return real_->load(kind, type, constants);
    }
    std::unique_ptr<detail::Queue> make_queue(bool resident) override {
        return std::make_unique<TroubledQueue>(*this, real_->make_queue(resident));
    }

private:
    class TroubledQueue final : public detail::Queue {
    public:
        TroubledQueue(TroubledDevice& device, std::unique_ptr<Queue> real)
            : device_{device}, real_{std::move(real)} {}

        void add(const detail::Kind& kind, const detail::StageIo& io,
                 const detail::StageState& state) override {
            // Before the job, so that it reads its input late, as a stalled GPU would.
            detail::wait_until(
                [&] { return !(device_.stalled = device_.trouble == Trouble::stall); });
            if (device_.trouble == Trouble::death) end_thread();
            failed_ = failed_ || device_.trouble == Trouble::failure;
            if (!failed_) real_->add(kind, io, state);
            ++device_.jobs;
        }

        void barrier() override { real_->barrier(); }
        const char* finish() override {
            const char* failure = real_->finish();
            contended_ns_ += device_.contended_ns.exchange(0);
            ++device_.steps;
            return failed_ ? "the test broke it" : failure;
        }
        void tidy() override { real_->tidy(); }
        void get_ready() override { real_->get_ready(); }
        [[nodiscard]] std::int64_t contended_ns() const noexcept override { return contended_ns_; }

    private:
        TroubledDevice& device_;
        std::unique_ptr<Queue> real_;
        bool failed_ = false;
        std::int64_t contended_ns_ = 0;
    };

    std::shared_ptr<Device> real_;
    Backend claimed_;
};

}  // namespace sincline::test
