// How one thread wakes another, from where it may not wait itself.
#pragma once

#include <chrono>
#include <memory>

namespace sincline::detail::os {

/// For one waiter. A signal stays until it is taken, and several count as one.
class Semaphore {
public:
    /// [control]
    Semaphore();
    ~Semaphore();
    Semaphore(const Semaphore&) = delete;
    Semaphore& operator=(const Semaphore&) = delete;

    /// [audio] Never waits, and enters the kernel only to rouse a sleeper.
    void signal() noexcept;

    /// [worker] These say whether they took one.
    [[nodiscard]] bool try_take() noexcept;
    [[nodiscard]] bool take() noexcept;
    [[nodiscard]] bool take_within(std::chrono::microseconds limit) noexcept;

private:
    struct Impl;
    std::unique_ptr<Impl> impl_;
};

}  // namespace sincline::detail::os
