#include "engine/core/os/semaphore.hpp"

// The semaphore's header does not stand alone.
#include <blockingconcurrentqueue.h>

namespace sincline::detail::os {

struct Semaphore::Impl {
    static constexpr int all = 1 << 20;

    moodycamel::LightweightSemaphore signals{0, 0};  // Mach's own, on macOS
};

Semaphore::Semaphore() : impl_{std::make_unique<Impl>()} {}
Semaphore::~Semaphore() = default;

void Semaphore::signal() noexcept {
    impl_->signals.signal();
}

bool Semaphore::try_take() noexcept {
    return impl_->signals.tryWaitMany(Impl::all) > 0;
}

bool Semaphore::take() noexcept {
    return impl_->signals.waitMany(Impl::all) > 0;
}

bool Semaphore::take_within(std::chrono::microseconds limit) noexcept {
    return impl_->signals.waitMany(Impl::all, limit.count()) > 0;
}

}  // namespace sincline::detail::os
