#include "engine/core/os/process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <fstream>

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

std::string os::cpu_name() {
    std::ifstream info{"/proc/cpuinfo"};
    for (std::string line; std::getline(info, line);) {
        const auto colon = line.find(": ");
        if (line.starts_with("model name") && colon != std::string::npos) {
            return line.substr(colon + 2);
        }
    }
    return "CPU";
}

}  // namespace sincline::detail
