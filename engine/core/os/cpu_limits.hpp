// What a process's surroundings say about how many cores it should keep busy.
#pragma once

#include <optional>
#include <string>

namespace sincline::detail {

/// [control] The least CPU quota of its control groups and those above them, in cores, rounded up.
/// `root` is the folder that holds proc/ and sys/.
[[nodiscard]] std::optional<int> cpu_quota(const std::string& root = "");

/// [any] From a value of OMP_NUM_THREADS, which may list one for each level of nesting, or be null.
[[nodiscard]] std::optional<int> openmp_threads(const std::string& value) noexcept;

}  // namespace sincline::detail
