// Threads that live beside the host program's.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

namespace sincline::detail {

inline constexpr int max_threads = 4096;

namespace os {

/// [control] It takes none of the host's signals. `name`, for debuggers, has at most 15 letters.
/// Throws BackendError.
[[nodiscard]] std::thread start_thread(const char* name, std::function<void()> work);

/// [worker] Calls `work`, and then sets `ended`. It does so even if the thread is ended meanwhile,
/// for which most systems run no destructors.
void run_to_end(const std::function<void()>& work, std::atomic<bool>& ended);

/// [worker] Schedules the calling thread as the system does audio's, where anyone may ask for that.
void give_audio_priority() noexcept;

/// [any] Those that this process may run on, or 0 if that is unknown.
[[nodiscard]] int usable_cores() noexcept;

/// [control] It ends well under a millisecond late.
void sleep_for(std::chrono::microseconds time) noexcept;

/// [any] Good to 16 ms, and cheap enough to read for each item of a loop.
[[nodiscard]] std::chrono::nanoseconds coarse_time() noexcept;

}  // namespace os
}  // namespace sincline::detail
