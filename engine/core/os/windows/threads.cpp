#include "engine/core/os/threads.hpp"

#include <sincline/error.hpp>

#include <bit>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "engine/core/os/library.hpp"
#include "engine/core/os/windows/timer.hpp"

namespace sincline::detail::os {
namespace {

/// A worker whose device hangs outlives its engine, and must not lose its code.
void keep_loaded() noexcept {
    static constexpr wchar_t within = 0;
    HMODULE own = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       &within, &own);
}

}  // namespace

std::thread start_thread(const char* name, std::function<void()> work) try {
    keep_loaded();
    const std::string_view letters = name;
    return std::thread{
        [wide = std::wstring{letters.begin(), letters.end()}, work = std::move(work)] {
            // MinGW's headers lack it.
            const auto describe = find_function<HRESULT(HANDLE, PCWSTR)>(
                GetModuleHandleW(L"kernel32.dll"), "SetThreadDescription");
            if (describe != nullptr) describe(GetCurrentThread(), wide.c_str());
            work();
        }};
} catch (const std::system_error& error) {
    throw BackendError{std::string{"cannot start a worker thread: "} + error.what()};
}

void run_to_end(const std::function<void()>& work, std::atomic<bool>& ended) {
    static const DWORD slot = FlsAlloc([](void* flag) {
        if (flag != nullptr) static_cast<std::atomic<bool>*>(flag)->store(true);
    });
    FlsSetValue(slot, &ended);
    work();
    FlsSetValue(slot, nullptr);
    ended.store(true);
}

/// Through MMCSS. It is loaded here, so that a program with no worker need not link it.
void give_audio_priority() noexcept {
    const auto join = find_function<HANDLE(LPCWSTR, LPDWORD)>(load_library("avrt.dll"),
                                                              "AvSetMmThreadCharacteristicsW");
    if (DWORD task = 0; join != nullptr) join(L"Pro Audio", &task);
}

int usable_cores() noexcept {
    DWORD_PTR own = 0, all = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
    // The masks cover one group of up to 64 cores.
    return own == all ? static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS))
                      : std::popcount(own);
}

void sleep_for(std::chrono::microseconds time) noexcept {
    const PreciseTimer timer;
    if (WaitForSingleObject(timer.start(time), INFINITE) == WAIT_FAILED) Sleep(1);
}

std::chrono::nanoseconds coarse_time() noexcept {
    return std::chrono::milliseconds{GetTickCount64()};
}

}  // namespace sincline::detail::os
