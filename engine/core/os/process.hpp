// This process, its forks and its machine.
#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>

namespace sincline::detail {

/// [control] Guards every cache. It is held across fork(), so a child never finds it locked.
[[nodiscard]] std::mutex& cache_mutex();

/// [any] How many fork()s lie between this process and the one that loaded the library.
/// Threads and GPU contexts from an earlier generation do not exist here.
[[nodiscard]] int fork_generation() noexcept;

namespace os {

/// [any]
[[nodiscard]] std::int64_t process_id() noexcept;

/// [control] As its maker gives it, or "CPU".
[[nodiscard]] std::string cpu_name();

/// [control] What an environment variable holds, or nothing.
[[nodiscard]] std::string environment(const char* variable);

/// [control] The one that an environment variable holds, or an empty one.
[[nodiscard]] std::filesystem::path path_in(const char* variable);

/// [control] Where this user's programs keep what they can make again. It may be empty.
[[nodiscard]] std::filesystem::path cache_folder();

}  // namespace os
}  // namespace sincline::detail
