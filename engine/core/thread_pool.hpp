// Threads that sleep between jobs, for work that comes too often to start them each time.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace sincline::detail {

/// All [control], from one thread at a time. Threads start when they are first wanted, and again in
/// the child of a fork().
class ThreadPool {
public:
    ThreadPool();
    ~ThreadPool();
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;

    /// Calls work(index) for each index below `count`, inside a FloatScope. They begin in order,
    /// the first on the caller's thread, which does not wait for helpers that are slow to wake. No
    /// interrupt stops it. After an exception no more begin, and it is thrown again.
    void for_each(std::int64_t count, int threads, const std::function<void(std::int64_t)>& work);

private:
    struct Helpers;
    void forget_if_forked() noexcept;

    std::unique_ptr<Helpers> helpers_;
};

}  // namespace sincline::detail
