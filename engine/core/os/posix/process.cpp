#include "engine/core/os/process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

namespace sincline::detail {
namespace {

constinit std::mutex mutex;
constinit std::atomic<int> generation{0};

/// At load, since a fork() during the first use would miss handlers that were added only then.
[[gnu::constructor]] void watch_for_forks() {
    const auto in_child = [] {
        ++generation;
        mutex.unlock();
    };
    pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, in_child);
}

}  // namespace

std::mutex& cache_mutex() {
    return mutex;
}

int fork_generation() noexcept {
    return generation.load(std::memory_order_relaxed);
}

std::int64_t os::process_id() noexcept {
    return getpid();
}

std::string os::environment(const char* variable) {
    const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
    return value != nullptr ? value : "";
}

std::filesystem::path os::path_in(const char* variable) {
    return environment(variable);
}

}  // namespace sincline::detail
