#include "engine/core/parallel.hpp"

#include <sincline/threads.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "engine/core/float_scope.hpp"
#include "engine/core/interrupt.hpp"

namespace sincline::detail {
namespace {

/// Counts the helpers that have ended, so that the caller can watch for an interrupt until then.
class Finishers {
public:
    void add() {
        const std::scoped_lock lock{mutex_};
        ++count_;
        changed_.notify_one();
    }

    [[nodiscard]] bool wait_briefly_for(std::size_t all) {
        std::unique_lock lock{mutex_};
        return changed_.wait_for(lock, std::chrono::milliseconds{10},
                                 [&] { return count_ == all; });
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::size_t count_ = 0;
};

template <class Work>
void on_threads(std::int64_t threads, const Work& work) {
    InterruptScope* const scope = interrupt_scope();
    std::atomic<bool> failed{false};
    std::exception_ptr failure;
    const auto guarded = [&](int thread) {
        try {
            work(thread, failed);
        } catch (...) {
            if (!failed.exchange(true)) failure = std::current_exception();
        }
    };
    {
        Finishers finishers;
        std::vector<std::jthread> helpers;
        for (int thread = 1; thread < threads; ++thread) {
            try {
                helpers.emplace_back([&, thread] {
                    interrupt_scope() = scope;
                    guarded(thread);
                    finishers.add();
                });
            } catch (const std::system_error&) {
                break;  // Those that did start share the work.
            }
        }
        guarded(0);
        // They cannot ask for themselves, and may be deep in long items.
        if (scope != nullptr && !helpers.empty()) {
            while (!scope->stopped() && !finishers.wait_briefly_for(helpers.size())) {
            }
        }
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace

int thread_count(int wanted) noexcept {
    return wanted > 0 ? wanted : default_threads();
}

void parallel_for(std::int64_t count, int threads,
                  const std::function<void(std::int64_t, int)>& work) {
    std::atomic<std::int64_t> next{0};
    const auto drain = [&](int thread, const std::atomic<bool>& failed) {
        const FloatScope float_scope;
        for (std::int64_t index = 0; !failed && !interrupted() && (index = next++) < count;) {
            work(index, thread);
        }
    };
    on_threads(std::min<std::int64_t>(threads, count), drain);
    check_interrupt();
}

}  // namespace sincline::detail

void sincline::run_on_threads(int threads, const std::function<void(int)>& work) {
    detail::on_threads(threads, [&](int thread, const std::atomic<bool>&) { work(thread); });
}
