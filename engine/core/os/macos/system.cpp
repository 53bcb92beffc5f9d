// What macOS does in a way of its own.
#include <mach/mach.h>
#include <mach/mach_time.h>
#include <pthread.h>
#include <sys/sysctl.h>

#include <array>
#include <ctime>

#include "engine/core/os/library.hpp"
#include "engine/core/os/posix/thread_name.hpp"
#include "engine/core/os/process.hpp"
#include "engine/core/os/threads.hpp"

namespace sincline::detail::os {

std::span<const char* const> opencl_loaders() noexcept {
    static constexpr const char* files[] = {"/System/Library/Frameworks/OpenCL.framework/OpenCL"};
    return files;
}

/// Its OpenCL compiles in another process.
void keeping_signal_handlers(const std::function<void()>& load) {
    load();
}

std::string cpu_name() {
    std::array<char, 128> name{};
    std::size_t size = name.size() - 1;
    const bool is_known =
        sysctlbyname("machdep.cpu.brand_string", name.data(), &size, nullptr, 0) == 0;
    return is_known ? name.data() : "CPU";
}

std::filesystem::path cache_folder() {
    const std::filesystem::path home = path_in("HOME");
    return home.empty() ? home : home / "Library/Caches";
}

int usable_cores() noexcept {
    return static_cast<int>(std::thread::hardware_concurrency());
}

std::chrono::nanoseconds coarse_time() noexcept {
    return std::chrono::nanoseconds{clock_gettime_nsec_np(CLOCK_UPTIME_RAW_APPROX)};
}

/// Only a thread itself can set its name here.
void name_thread(std::thread&, const char*) noexcept {}

/// The policy of Core Audio's own threads. With no period, since a worker follows the host's beat.
void give_audio_priority() noexcept {
    mach_timebase_info_data_t tick{};
    if (mach_timebase_info(&tick) != KERN_SUCCESS) return;
    const std::uint32_t millisecond = std::uint64_t{1'000'000} * tick.denom / tick.numer;
    thread_time_constraint_policy_data_t policy{
        .period = 0, .computation = millisecond, .constraint = 2 * millisecond, .preemptible = 1};
    thread_policy_set(pthread_mach_thread_np(pthread_self()), THREAD_TIME_CONSTRAINT_POLICY,
                      reinterpret_cast<thread_policy_t>(&policy),
                      THREAD_TIME_CONSTRAINT_POLICY_COUNT);
}

}  // namespace sincline::detail::os
