#include "engine/core/shared_cache.hpp"

#include <pthread.h>

#include <atomic>

namespace sincline::detail {
namespace {

constinit std::mutex mutex;
constinit std::atomic<int> generation{0};

}  // namespace

void watch_for_forks() {
    const auto in_child = [] {
        ++generation;
        mutex.unlock();
    };
    [[maybe_unused]] static const int watching =
        pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, in_child);
}

std::mutex& cache_mutex() {
    watch_for_forks();
    return mutex;
}

int fork_generation() noexcept {
    return generation.load(std::memory_order_relaxed);
}

}  // namespace sincline::detail
