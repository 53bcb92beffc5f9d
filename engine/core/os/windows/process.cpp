#include "engine/core/os/process.hpp"

#include <windows.h>

#include <array>
#include <string_view>

namespace sincline::detail {

std::mutex& cache_mutex() {
    static auto* const mutex = new std::mutex;  // It outlasts every static that may lock it.
    return *mutex;
}

int fork_generation() noexcept {
    return 0;
}

std::int64_t os::process_id() noexcept {
    return GetCurrentProcessId();
}

std::string os::cpu_name() {
    std::array<char, 128> name{};
    DWORD size = name.size();
    if (RegGetValueA(HKEY_LOCAL_MACHINE, R"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)",
                     "ProcessorNameString", RRF_RT_REG_SZ, nullptr, name.data(),
                     &size) != ERROR_SUCCESS) {
        return "CPU";
    }
    const std::string_view padded = name.data();
    return std::string{padded.substr(0, padded.find_last_not_of(' ') + 1)};
}

std::string os::environment(const char* variable) {
    return path_in(variable).string();
}

/// Not from our C library, whose copy misses what a host with another, such as Python, has set.
std::filesystem::path os::path_in(const char* variable) {
    const std::filesystem::path name = variable;
    std::wstring value(GetEnvironmentVariableW(name.c_str(), nullptr, 0), 0);
    const DWORD size = GetEnvironmentVariableW(name.c_str(), value.data(), value.size());
    value.resize(size < value.size() ? size : 0);
    return value;
}

std::filesystem::path os::cache_folder() {
    return path_in("LOCALAPPDATA");
}

}  // namespace sincline::detail
