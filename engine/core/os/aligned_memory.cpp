// Aligned by hand, with the block's address just before. glibc before 2.38 cannot reuse a freed
// block for an aligned one of the same size, so each call would take fresh pages.
#include <memory>

#include "engine/core/os/memory.hpp"

namespace sincline::detail::os {

void* allocate_aligned(std::size_t bytes, std::size_t alignment) {
    std::size_t room = bytes + alignment;
    void* const block = allocate_block(sizeof(void*) + room);
    void* address = static_cast<char*>(block) + sizeof(void*);
    std::align(alignment, bytes, address, room);
    static_cast<void**>(address)[-1] = block;
    return address;
}

void free_aligned(void* address) noexcept {
    if (address != nullptr) free_block(static_cast<void**>(address)[-1]);
}

}  // namespace sincline::detail::os
