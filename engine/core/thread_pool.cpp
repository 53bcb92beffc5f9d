#include "engine/core/thread_pool.hpp"

#include <sincline/error.hpp>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/core/float_scope.hpp"
#include "engine/core/os/process.hpp"
#include "engine/core/os/threads.hpp"

namespace sincline::detail {
namespace {

struct PoolJob {
    const std::function<void(std::int64_t)>& work;
    std::int64_t count;
    std::atomic<std::int64_t> next{1};
    std::atomic<bool> failed{false};
    std::exception_ptr failure{};

    void drain_from(std::int64_t index) noexcept {
        try {
            const FloatScope float_scope;
            for (; index < count && !failed; index = next++) work(index);
        } catch (...) {
            if (!failed.exchange(true)) failure = std::current_exception();
        }
    }
};

}  // namespace

struct ThreadPool::Helpers {
    Helpers() = default;
    Helpers(const Helpers&) = delete;
    Helpers& operator=(const Helpers&) = delete;
    ~Helpers() {
        {
            const std::scoped_lock lock{mutex};
            stopping = true;
        }
        offered.notify_all();
        for (std::thread& thread : threads) thread.join();
    }

    void start(std::int64_t wanted) {
        threads.reserve(wanted);
        try {
            while (std::ssize(threads) < wanted)
                threads.push_back(os::start_thread("sincline-pool", [this] { serve(); }));
        } catch (const BackendError&) {
            return;  // Those that did start share the work.
        }
    }

    void serve() {
        std::unique_lock lock{mutex};
        while (offered.wait(lock, [&] { return stopping || vacancies > 0; }), !stopping) {
            --vacancies, ++busy;
            PoolJob& taken = *job;
            lock.unlock();
            taken.drain_from(taken.next++);
            lock.lock();
            if (--busy == 0) idle.notify_one();
        }
    }

    void share(PoolJob& shared, std::int64_t helpers) {
        std::unique_lock lock{mutex};
        job = &shared, vacancies = helpers;
        lock.unlock();
        offered.notify_all();
        shared.drain_from(0);
        lock.lock();
        vacancies = 0;
        idle.wait(lock, [&] { return busy == 0; });
        job = nullptr;
    }

    const int generation = fork_generation();
    std::mutex mutex;
    std::condition_variable offered, idle;
    PoolJob* job = nullptr;
    std::int64_t vacancies = 0, busy = 0;
    bool stopping = false;
    std::vector<std::thread> threads;
};

ThreadPool::ThreadPool() = default;

ThreadPool::~ThreadPool() {
    forget_if_forked();
}

/// The threads are the parent's: they can be neither woken nor joined from here.
void ThreadPool::forget_if_forked() noexcept {
    if (helpers_ && helpers_->generation != fork_generation()) {
        [[maybe_unused]] const Helpers* abandoned = helpers_.release();
    }
}

void ThreadPool::for_each(std::int64_t count, int threads,
                          const std::function<void(std::int64_t)>& work) {
    PoolJob job{work, count};
    if (const std::int64_t helpers = std::min<std::int64_t>(threads, count) - 1; helpers > 0) {
        forget_if_forked();
        if (!helpers_) helpers_ = std::make_unique<Helpers>();
        helpers_->start(helpers);
        helpers_->share(job, helpers);
    } else {
        job.drain_from(0);
    }
    if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace sincline::detail
