// Spreads independent pieces of work over the cores.
#pragma once

#include <cstdint>
#include <functional>

#include "engine/core/os/threads.hpp"

namespace sincline::detail {

/// [control] `wanted`, or if that is 0, default_threads().
[[nodiscard]] int thread_count(int wanted) noexcept;

/// [control] Calls work(index, thread) for each index below `count`, inside a FloatScope, on the
/// caller's thread and up to `threads` - 1 others. Those end before it returns, so nothing is left
/// to go wrong after a fork(). It throws the first exception again, or Interrupted.
void parallel_for(std::int64_t count, int threads,
                  const std::function<void(std::int64_t index, int thread)>& work);

}  // namespace sincline::detail
