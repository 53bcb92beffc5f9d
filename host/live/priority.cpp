#include "host/live/priority.hpp"

#include <sys/resource.h>

namespace sincline::host {

bool ask_for_realtime(pthread_t thread) noexcept {
    // Below the kernel's interrupt threads, at 50, on which the audio itself depends.
    constexpr int wanted = 20;
    int policy = SCHED_OTHER;
    sched_param setting{};
    if (pthread_getschedparam(thread, &policy, &setting) == 0 && setting.sched_priority > 0) {
        return true;
    }
    const auto is_granted = [&](int priority) {
        setting.sched_priority = priority;
        return pthread_setschedparam(thread, SCHED_FIFO, &setting) == 0;
    };
    if (is_granted(wanted)) return true;
    rlimit allowed{};
    getrlimit(RLIMIT_RTPRIO, &allowed);
    return allowed.rlim_cur < wanted && is_granted(static_cast<int>(allowed.rlim_cur));
}

}  // namespace sincline::host
