// Threads that live beside the host program's.
#pragma once

#include <functional>
#include <thread>

namespace sincline::detail {

inline constexpr int max_threads = 4096;

namespace os {

/// [control] It takes none of the host's signals. `name`, for debuggers, has at most 15 letters.
/// Throws BackendError.
[[nodiscard]] std::thread start_thread(const char* name, std::function<void()> work);

}  // namespace os
}  // namespace sincline::detail
