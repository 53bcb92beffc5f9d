#include "engine/core/os/threads.hpp"

#include <sincline/error.hpp>

#include <pthread.h>

#include <csignal>
#include <string>
#include <system_error>
#include <utility>

#include "engine/core/os/posix/thread_name.hpp"

namespace sincline::detail::os {
namespace {

/// A thread started in this scope takes none of the host's signals.
class SignalsBlocked {
public:
    SignalsBlocked() noexcept {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &saved_);
    }
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &saved_, nullptr); }
    SignalsBlocked(const SignalsBlocked&) = delete;
    SignalsBlocked& operator=(const SignalsBlocked&) = delete;

private:
    sigset_t saved_{};
};

}  // namespace

std::thread start_thread(const char* name, std::function<void()> work) try {
    const SignalsBlocked signals_blocked;
    std::thread thread{std::move(work)};
    name_thread(thread, name);
    return thread;
} catch (const std::system_error& error) {
    throw BackendError{std::string{"cannot start a worker thread: "} + error.what()};
}

void run_to_end(const std::function<void()>& work, std::atomic<bool>& ended) {
    const auto set = [](void* flag) { static_cast<std::atomic<bool>*>(flag)->store(true); };
    pthread_cleanup_push(set, &ended);
    work();
    pthread_cleanup_pop(1);
}

void sleep_for(std::chrono::microseconds time) noexcept {
    std::this_thread::sleep_for(time);
}

}  // namespace sincline::detail::os
