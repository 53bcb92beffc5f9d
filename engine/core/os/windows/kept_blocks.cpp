// The heap gives a large block's pages back at once, and faulting them in again takes longer than
// most calls. So the last few blocks are kept.
#include <array>
#include <atomic>
#include <new>

#include "engine/core/os/memory.hpp"

namespace sincline::detail::os {
namespace {

struct alignas(std::max_align_t) Header {
    std::size_t bytes;
};

constexpr bool is_worth_keeping(std::size_t bytes) noexcept {
    return bytes >= std::size_t{32} << 10U && bytes <= std::size_t{4} << 20U;
}

struct KeptBlocks {
    KeptBlocks() = default;
    KeptBlocks(const KeptBlocks&) = delete;
    KeptBlocks& operator=(const KeptBlocks&) = delete;
    ~KeptBlocks() {
        for (auto& slot : slots) ::operator delete(slot.exchange(nullptr));
    }

    Header* take(std::size_t bytes) noexcept {
        for (auto& slot : slots) {
            Header* block = slot.exchange(nullptr);
            if (block == nullptr) continue;
            if (block->bytes >= bytes && block->bytes <= 2 * bytes) return block;
            ::operator delete(slot.exchange(block));
        }
        return nullptr;
    }

    void keep(Header* block) noexcept {
        for (auto& slot : slots) {
            if (Header* none = nullptr; slot.compare_exchange_strong(none, block)) return;
        }
        ::operator delete(slots[evictions++ % slots.size()].exchange(block));
    }

    std::array<std::atomic<Header*>, 8> slots{};
    std::atomic<std::size_t> evictions{0};
};

constinit KeptBlocks kept;

}  // namespace

void* allocate_block(std::size_t bytes) {
    Header* block = is_worth_keeping(bytes) ? kept.take(bytes) : nullptr;
    if (block == nullptr) block = new (::operator new(sizeof(Header) + bytes)) Header{bytes};
    return block + 1;
}

void free_block(void* address) noexcept {
    Header* const block = static_cast<Header*>(address) - 1;
    is_worth_keeping(block->bytes) ? kept.keep(block) : ::operator delete(block);
}

}  // namespace sincline::detail::os
