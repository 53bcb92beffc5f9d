#include "engine/core/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

#include "engine/core/float_scope.hpp"

namespace sincline::detail {

int thread_count(int wanted) noexcept {
    if (wanted > 0) return wanted;
#ifdef __linux__
    if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
    return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

void parallel_for(std::int64_t count, int threads,
                  const std::function<void(std::int64_t, int)>& work) {
    std::atomic<std::int64_t> next{0};
    std::atomic<bool> failed{false};
    std::exception_ptr failure;
    const auto drain = [&](int thread) {
        const FloatScope float_scope;
        try {
            for (std::int64_t index = 0; !failed && (index = next++) < count;) work(index, thread);
        } catch (...) {
            if (!failed.exchange(true)) failure = std::current_exception();
        }
    };
    {
        std::vector<std::jthread> helpers;
        for (int thread = 1; thread < std::min<std::int64_t>(threads, count); ++thread) {
            try {
                helpers.emplace_back(drain, thread);
            } catch (const std::system_error&) {
                break;  // Those that did start share the work.
            }
        }
        drain(0);
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace sincline::detail
