#include "engine/core/os/semaphore.hpp"

#include <array>
#include <atomic>
#include <cstdint>

#include "engine/core/os/windows/timer.hpp"

namespace sincline::detail::os {

struct Semaphore::Impl {
    /// WaitOnAddress() cannot wait for a timer too, so a wait with a limit is on an event.
    enum class State : std::uint32_t { clear, signalled, on_address, on_event };  // NOLINT

    [[nodiscard]] bool begin_wait(State wait) noexcept {
        State expected = State::clear;
        return state.compare_exchange_strong(expected, wait);
    }
    [[nodiscard]] bool end_wait() noexcept {
        return state.exchange(State::clear) == State::signalled;
    }

    std::atomic<State> state{State::clear};
    WindowsHandle event{CreateEventW(nullptr, FALSE, FALSE, nullptr)};
    PreciseTimer timer;
};

Semaphore::Semaphore() : impl_{std::make_unique<Impl>()} {}
Semaphore::~Semaphore() = default;

void Semaphore::signal() noexcept {
    const Impl::State before = impl_->state.exchange(Impl::State::signalled);
    if (before == Impl::State::on_address) WakeByAddressSingle(&impl_->state);
    if (before == Impl::State::on_event) SetEvent(impl_->event.get());
}

bool Semaphore::try_take() noexcept {
    return impl_->state == Impl::State::signalled && impl_->end_wait();
}

bool Semaphore::take() noexcept {
    if (Impl::State waiting = Impl::State::on_address; impl_->begin_wait(waiting))
        WaitOnAddress(&impl_->state, &waiting, sizeof waiting, INFINITE);
    return impl_->end_wait();
}

bool Semaphore::take_within(std::chrono::microseconds limit) noexcept {
    const std::array either{impl_->event.get(), impl_->timer.start(limit)};
    if (impl_->begin_wait(Impl::State::on_event))
        WaitForMultipleObjects(either.size(), either.data(), FALSE, INFINITE);
    return impl_->end_wait();
}

}  // namespace sincline::detail::os
