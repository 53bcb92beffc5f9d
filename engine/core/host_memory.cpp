#include "engine/core/host_memory.hpp"

#include <sincline/error.hpp>

#include <cstring>
#include <string>

#include "engine/core/os/memory.hpp"

namespace sincline::detail {

void require_memory(std::size_t bytes, const char* advice) {
    const std::size_t limit = os::physical_memory_bytes();
    if (limit == 0 || bytes <= limit) return;
    throw ConfigError{"these settings need " + std::to_string(bytes >> 20U) +
                      " MB of memory, but this machine has " + std::to_string(limit >> 20U) +
                      " MB; " + advice};
}

HostMemory::HostMemory(std::size_t bytes)
    : size_{(bytes + os::page_bytes() - 1) / os::page_bytes() * os::page_bytes()} {
    require_memory(size_);
    // In small pages, streaming through a large table spends much of its time finding them.
    const std::size_t alignment =
        size_ >= 2 * os::huge_page_bytes ? os::huge_page_bytes : os::page_bytes();
    data_.reset(static_cast<std::byte*>(os::allocate_aligned(size_, alignment)));
    os::prefer_huge_pages(data_.get(), size_);
    std::memset(data_.get(), 0, size_);
}

void HostMemory::Free::operator()(std::byte* data) const noexcept {
    os::free_aligned(data);
}

}  // namespace sincline::detail
