// How many threads the CPU's work takes where `threads` is 0, and a way to share out your own.
#pragma once

#include <functional>

namespace sincline {

/// [control] One for each core that this thread may use, but no more than OMP_NUM_THREADS, the CPU
/// quota of the process's container, rounded up, or the limit below. The first two are read once
/// in each process.
[[nodiscard]] int default_threads() noexcept;

/// [any] For the whole process, as in one of many workers that share a machine. 0 lifts it.
void limit_default_threads(int most) noexcept;

/// [control] Calls `work` once on this thread, which is number 0, and once on each of up to
/// `threads` - 1 others: fewer if the system has no more. An InterruptScope covers them all. It
/// waits for them, and then throws the first exception again.
void run_on_threads(int threads, const std::function<void(int thread)>& work);

}  // namespace sincline
