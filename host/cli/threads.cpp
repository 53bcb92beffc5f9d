#include "host/cli/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace sincline::host {

int core_count() noexcept {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
    return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

void run_on_threads(int threads, const std::function<void()>& work) {
    std::mutex mutex;
    std::exception_ptr first_error;
    const auto guarded = [&]() noexcept {
        try {
            work();
        } catch (...) {
            const std::scoped_lock lock{mutex};
            if (!first_error) first_error = std::current_exception();
        }
    };
    std::vector<std::jthread> others;
    for (int started = 1; started < threads; ++started) {
        try {
            others.emplace_back(guarded);
        } catch (const std::system_error&) {
            break;  // Fewer threads do the same work.
        }
    }
    guarded();
    others.clear();
    if (first_error) std::rethrow_exception(first_error);
}

}  // namespace sincline::host
