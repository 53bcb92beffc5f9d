#include "host/python/gil.hpp"

#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>
#endif

#include <chrono>
#include <thread>

namespace sincline::python {
namespace {

/// While it shuts down, Python before 3.14 ends a thread that asks for the GIL by unwinding its
/// stack, which C++ cannot survive. Later releases let it sleep for ever, and so does this.
/// Inlined into a noexcept function, it could abort before the destructor had run.
[[gnu::noinline]] void take_gil(PyThreadState* state) {
    struct Sleeper {
        bool unwinding = true;
        ~Sleeper() {
            if (!unwinding) return;
            for (;;) std::this_thread::sleep_for(std::chrono::hours{1});
        }
    } sleeper;
    PyEval_RestoreThread(state);
    sleeper.unwinding = false;
}

}  // namespace

WithoutGil::~WithoutGil() {
    take_gil(state_);
}

bool WithoutGil::signal_raised() noexcept {
#ifdef __linux__
    if (syscall(SYS_gettid) != getpid()) return false;  // Handlers run only on the main thread.
#endif
    take_gil(state_);
    const bool raised = PyErr_CheckSignals() != 0;
    state_ = PyEval_SaveThread();
    return raised;
}

}  // namespace sincline::python
