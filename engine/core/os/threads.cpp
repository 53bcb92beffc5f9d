#include "engine/core/os/threads.hpp"

#include <sincline/error.hpp>

#include <pthread.h>

#include <csignal>
#include <string>
#include <system_error>
#include <utility>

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

std::thread start_thread([[maybe_unused]] const char* name, std::function<void()> work) try {
    const SignalsBlocked signals_blocked;
    std::thread thread{std::move(work)};
#ifdef __linux__
    pthread_setname_np(thread.native_handle(), name);
#endif
    return thread;
} catch (const std::system_error& error) {
    throw BackendError{std::string{"cannot start a worker thread: "} + error.what()};
}

}  // namespace sincline::detail::os
