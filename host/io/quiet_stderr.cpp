#include "host/io/quiet_stderr.hpp"

#include "host/io/descriptor.hpp"
#include "host/os/files.hpp"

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
    state.saved = Descriptor::copy_of(os::standard_error);
    const Descriptor null{os::open_null_device()};
    if (state.saved && null) os::duplicate_as(null.get(), os::standard_error);
}

QuietStderr::~QuietStderr() {
    Quieting& state = quieting();
    const std::scoped_lock lock{state.mutex};
    if (--state.scopes == 0 && state.saved) os::duplicate_as(state.saved.get(), os::standard_error);
}

}  // namespace sincline::host
