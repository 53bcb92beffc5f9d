#include "engine/core/os/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <memory>
#include <new>

namespace sincline::detail::os {

std::size_t page_bytes() noexcept {
    return static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

std::size_t physical_memory_bytes() noexcept {
    static constinit std::atomic<long> pages{0};
    if (pages == 0) pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? static_cast<std::size_t>(pages) * page_bytes() : 0;
}

/// The heap itself keeps the pages.
void* allocate_block(std::size_t bytes) {
    return ::operator new(bytes);
}

void free_block(void* address) noexcept {
    ::operator delete(address);
}

void prefer_huge_pages([[maybe_unused]] void* address,
                       [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t huge = huge_page_bytes;
    if (bytes >= 2 * huge && std::align(huge, huge, address, bytes) != nullptr) {
        madvise(address, bytes / huge * huge, MADV_HUGEPAGE);
    }
#endif
}

void* reserve_addresses(std::size_t bytes) {
    void* address =
        mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address == MAP_FAILED) throw std::bad_alloc{};
    return address;
}

void release_addresses(void* address, std::size_t bytes) noexcept {
    munmap(address, bytes);
}

}  // namespace sincline::detail::os
