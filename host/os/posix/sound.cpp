#include "host/os/sound.hpp"

#include <pthread.h>
#include <sys/resource.h>

#include <bit>
#include <limits>

namespace sincline::host::os {

ThreadId this_thread_id() noexcept {
    return std::bit_cast<ThreadId>(pthread_self());
}

/// Threads that it starts later inherit it.
bool ask_for_realtime(ThreadId id) noexcept {
    const auto thread = std::bit_cast<pthread_t>(id);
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

void prepare_thread_for_sound() noexcept {}

bool has_exclusive_mode() noexcept {
    return false;
}

void* stream_settings(bool /*is_exclusive*/) noexcept {
    return nullptr;
}

double longest_gap_buffers(bool /*is_exclusive*/) noexcept {
    return std::numeric_limits<double>::infinity();
}

const char* portaudio_advice() noexcept {
#ifdef __APPLE__
    return "run `brew install portaudio`";
#else
    return "install the package libportaudio2";
#endif
}

}  // namespace sincline::host::os
