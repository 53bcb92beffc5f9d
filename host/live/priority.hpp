// Real-time scheduling for the threads that carry audio.
#pragma once

#include <pthread.h>

namespace sincline::host {

/// Whether the thread has it now. One that had it already keeps its priority, and threads that
/// it starts later inherit it.
bool ask_for_realtime(pthread_t thread) noexcept;

}  // namespace sincline::host
