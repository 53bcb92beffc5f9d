#include "host/os/sound.hpp"

#include <objbase.h>
#include <pa_win_wasapi.h>
#include <windows.h>

namespace sincline::host::os {
namespace {

/// PortAudio's threads join MMCSS's class for professional audio.
PaWasapiStreamInfo wasapi_settings(unsigned long flags) noexcept {
    PaWasapiStreamInfo settings{};
    settings.size = sizeof settings;
    settings.hostApiType = paWASAPI;
    settings.version = 1;
    settings.flags = flags | paWinWasapiThreadPriority;
    settings.threadPriority = eThreadPriorityProAudio;
    return settings;
}

}  // namespace

ThreadId this_thread_id() noexcept {
    return GetCurrentThreadId();
}

/// Only a thread itself can join MMCSS, so this is for where that has failed.
bool ask_for_realtime(ThreadId thread) noexcept {
    HANDLE handle = OpenThread(THREAD_QUERY_INFORMATION | THREAD_SET_INFORMATION, FALSE,
                               static_cast<DWORD>(thread));
    if (handle == nullptr) return false;
    const bool has_it = GetThreadPriority(handle) >= THREAD_PRIORITY_HIGHEST ||
                        SetThreadPriority(handle, THREAD_PRIORITY_TIME_CRITICAL) != 0;
    CloseHandle(handle);
    return has_it;
}

/// Our calls come from one short-lived thread after another, so COM's objects must belong to none.
void prepare_thread_for_sound() noexcept {
    CO_MTA_USAGE_COOKIE for_good = nullptr;
    CoIncrementMTAUsage(&for_good);
    CoInitializeEx(nullptr, COINIT_MULTITHREADED);
}

bool has_exclusive_mode() noexcept {
    return true;
}

void* stream_settings(bool is_exclusive) noexcept {
    static PaWasapiStreamInfo shared = wasapi_settings(0),
                              exclusive = wasapi_settings(paWinWasapiExclusive);
    return is_exclusive ? &exclusive : &shared;
}

/// In exclusive mode there are two, and a callback comes as each is spent.
double longest_gap_buffers(bool is_exclusive) noexcept {
    return is_exclusive ? 1.9 : 1;
}

const char* portaudio_advice() noexcept {
    return "keep it in the program's folder";
}

}  // namespace sincline::host::os
