#include "engine/core/host_memory.hpp"

#include <sincline/error.hpp>

#include <unistd.h>

#include <cstring>
#include <new>
#include <string>

namespace sincline::detail {
namespace {

std::size_t page_bytes() noexcept {
    return static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

}  // namespace

std::size_t physical_memory_bytes() noexcept {
    static const long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? static_cast<std::size_t>(pages) * page_bytes() : 0;
}

void require_memory(std::size_t bytes, const char* advice) {
    const std::size_t limit = physical_memory_bytes();
    if (limit == 0 || bytes <= limit) return;
    throw ConfigError{"these settings need " + std::to_string(bytes >> 20U) +
                      " MB of memory, but this machine has " + std::to_string(limit >> 20U) +
                      " MB; " + advice};
}

HostMemory::HostMemory(std::size_t bytes)
    : size_{(bytes + page_bytes() - 1) / page_bytes() * page_bytes()} {
    require_memory(size_);
    data_.reset(static_cast<std::byte*>(::operator new(size_, std::align_val_t{page_bytes()})));
    std::memset(data_.get(), 0, size_);
}

void HostMemory::Free::operator()(std::byte* data) const noexcept {
    ::operator delete(data, std::align_val_t{page_bytes()});
}

}  // namespace sincline::detail
