#include "engine/core/os/memory.hpp"

#include <windows.h>

#include <new>

namespace sincline::detail::os {

std::size_t page_bytes() noexcept {
    SYSTEM_INFO system{};
    GetSystemInfo(&system);
    return system.dwPageSize;
}

std::size_t physical_memory_bytes() noexcept {
    static const std::size_t bytes = [] {
        MEMORYSTATUSEX status{};
        status.dwLength = sizeof status;
        return GlobalMemoryStatusEx(&status) != 0 ? status.ullTotalPhys : 0;
    }();
    return bytes;
}

/// They need a privilege that users do not have.
void prefer_huge_pages(void*, std::size_t) noexcept {}

void* reserve_addresses(std::size_t bytes) {
    void* const address = VirtualAlloc(nullptr, bytes, MEM_RESERVE, PAGE_NOACCESS);
    if (address == nullptr) throw std::bad_alloc{};
    return address;
}

void release_addresses(void* address, std::size_t) noexcept {
    VirtualFree(address, 0, MEM_RELEASE);
}

}  // namespace sincline::detail::os
