// Calls that may never return. PortAudio waits for ever on a device or server that has gone.
#pragma once

#include <chrono>
#include <functional>

namespace sincline::host {

/// Runs `call` on a thread of its own, and passes on what it throws. If it is not back in time, it
/// is left running, so it must own all that it uses; skip_cleanup_at_exit() then holds too.
[[nodiscard]] bool returns_within(std::chrono::milliseconds limit, std::function<void()> call);

}  // namespace sincline::host
