#include "host/os/process.hpp"

#include "host/os/files.hpp"
#include "host/os/windows/handles.hpp"

#include <fcntl.h>

#include <atomic>

namespace sincline::host::os {
namespace {

constinit std::atomic<void (*)()> stop_handler{nullptr};

BOOL WINAPI on_console_event(DWORD event) {
    const auto handler = stop_handler.exchange(nullptr);
    if (handler == nullptr) return FALSE;
    handler();
    // When its window is closed, the program is ended as soon as this returns.
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
    return TRUE;
}

/// That of the program, or of the plugin within someone else's.
std::filesystem::path own_folder() {
    HMODULE own = nullptr;
    GetModuleHandleExW(
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
        reinterpret_cast<const wchar_t*>(&stop_handler), &own);
    std::wstring path(32'768, 0);
    path.resize(GetModuleFileNameW(own, path.data(), path.size()));
    return std::filesystem::path{path}.parent_path();
}

}  // namespace

void prepare_process() {
    for (const int fd : {standard_input, standard_output, standard_error}) _setmode(fd, _O_BINARY);
}

void prepare_for_many_files() {}

void on_stop_request(void (*handler)()) {
    stop_handler = handler;
    SetConsoleCtrlHandler(on_console_event, TRUE);
}

std::int64_t physical_memory_bytes() noexcept {
    MEMORYSTATUSEX status{};
    status.dwLength = sizeof status;
    return GlobalMemoryStatusEx(&status) != 0 ? static_cast<std::int64_t>(status.ullTotalPhys) : 0;
}

/// Not from our C library, whose copy misses what a plugin's host has set.
std::string environment(const char* name) {
    std::wstring value(32'768, 0);
    value.resize(GetEnvironmentVariableW(wide(name).c_str(), value.data(), value.size()));
    return narrow(value);
}

std::filesystem::path settings_folder() {
    return wide(environment("APPDATA"));
}

void on_fork(void (*)(), void (*)(), void (*)()) noexcept {}

Library::Library(const std::string& name, int version, bool /*is_lazy*/)
    // FFmpeg alone leaves out the prefix.
    : file_{(name.starts_with("av") ? name : "lib" + name) + "-" + std::to_string(version) +
            ".dll"},
      handle_{LoadLibraryExW((own_folder() / file_).c_str(), nullptr,
                             LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32)} {
    if (handle_ == nullptr)
        failure_ = file_ + " cannot be loaded from " + narrow(own_folder().native());
}

void* Library::find(const char* symbol) const noexcept {
    if (handle_ == nullptr) return nullptr;
    return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), symbol));
}

}  // namespace sincline::host::os
