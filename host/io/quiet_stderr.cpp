#include "host/io/quiet_stderr.hpp"

#include "host/io/descriptor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <mutex>

namespace sincline::host {
namespace {

/// Descriptor 2 belongs to the process, so overlapping scopes on several threads are counted.
struct Quieting {
    std::mutex mutex;
    int scopes = 0;
    Descriptor saved;
};

Quieting& quieting() {
    static Quieting state;
    return state;
}

}  // namespace

QuietStderr::QuietStderr() {
    Quieting& state = quieting();
    const std::scoped_lock lock{state.mutex};
    if (state.scopes++ > 0) return;
    state.saved = Descriptor::copy_of(STDERR_FILENO);
    const Descriptor null{::open("/dev/null", O_WRONLY | O_CLOEXEC)};
    if (state.saved && null) dup2(null.get(), STDERR_FILENO);
}

QuietStderr::~QuietStderr() {
    Quieting& state = quieting();
    const std::scoped_lock lock{state.mutex};
    if (--state.scopes == 0 && state.saved) dup2(state.saved.get(), STDERR_FILENO);
}

}  // namespace sincline::host
