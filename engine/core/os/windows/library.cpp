#include "engine/core/os/library.hpp"

#include <windows.h>

namespace sincline::detail::os {

std::span<const char* const> opencl_loaders() noexcept {
    static constexpr const char* files[] = {"OpenCL.dll"};
    return files;
}

/// Not from the current folder, where a download may lie.
void* load_library(const char* file) noexcept {
    return LoadLibraryExA(file, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

void keeping_signal_handlers(const std::function<void()>& load) {
    load();
}

void* find_symbol(void* library, const char* symbol) noexcept {
    if (library == nullptr) return nullptr;
    return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), symbol));
}

}  // namespace sincline::detail::os
