// A timer that is good to under a millisecond. Windows rounds its other waits up to 15.6 ms.
#pragma once

#include <windows.h>

#include <chrono>
#include <memory>

namespace sincline::detail::os {

struct CloseWindowsHandle {
    void operator()(HANDLE handle) const noexcept { CloseHandle(handle); }
};
using WindowsHandle = std::unique_ptr<void, CloseWindowsHandle>;

class PreciseTimer {
public:
    /// Returns what to wait for, or null if there is no such timer.
    [[nodiscard]] HANDLE start(std::chrono::microseconds time) const noexcept {
        LARGE_INTEGER due{};
        due.QuadPart = -10 * time.count();  // from now, in units of 100 ns
        const bool is_set = SetWaitableTimer(timer_.get(), &due, 0, nullptr, nullptr, FALSE) != 0;
        return is_set ? timer_.get() : nullptr;
    }

private:
    static constexpr DWORD high_resolution = 2;  // from Windows 10, version 1803

    WindowsHandle timer_{
        CreateWaitableTimerExW(nullptr, nullptr, high_resolution, TIMER_ALL_ACCESS)};
};

}  // namespace sincline::detail::os
