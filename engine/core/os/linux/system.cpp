// What Linux does in a way of its own.
#include <pthread.h>
#include <sched.h>

#include <ctime>
#include <fstream>

#include "engine/core/os/library.hpp"
#include "engine/core/os/posix/thread_name.hpp"
#include "engine/core/os/process.hpp"
#include "engine/core/os/threads.hpp"

namespace sincline::detail::os {

// Android's has no number.
std::span<const char* const> opencl_loaders() noexcept {
    static constexpr const char* files[] = {"libOpenCL.so.1", "libOpenCL.so"};
    return files;
}

std::string cpu_name() {
    std::ifstream info{"/proc/cpuinfo"};
    for (std::string line; std::getline(info, line);) {
        const auto colon = line.find(": ");
        if (line.starts_with("model name") && colon != std::string::npos) {
            return line.substr(colon + 2);
        }
    }
    return "CPU";
}

std::filesystem::path cache_folder() {
    if (auto folder = path_in("XDG_CACHE_HOME"); !folder.empty()) return folder;
    const std::filesystem::path home = path_in("HOME");
    return home.empty() ? home : home / ".cache";
}

int usable_cores() noexcept {
    if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
    return static_cast<int>(std::thread::hardware_concurrency());
}

std::chrono::nanoseconds coarse_time() noexcept {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return std::chrono::seconds{now.tv_sec} + std::chrono::nanoseconds{now.tv_nsec};
}

void name_thread(std::thread& thread, const char* name) noexcept {
    pthread_setname_np(thread.native_handle(), name);
}

/// A thread has the priority of the one that started it.
void give_audio_priority() noexcept {}

}  // namespace sincline::detail::os
