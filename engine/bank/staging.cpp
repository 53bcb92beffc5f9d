#include "engine/bank/staging.hpp"

#include <algorithm>

#include "engine/core/ratio.hpp"

namespace sincline::detail {

std::byte* Staging::take(std::size_t bytes) {
    bytes = round_up(bytes, 16);
    if (blocks_.empty() || blocks_.back().host.size() - blocks_.back().used < bytes) {
        // Pinning a much larger block than this would hold up the step that first needs it.
        constexpr std::size_t large = std::size_t{1} << 24;
        const std::size_t next = blocks_.empty() ? 0 : 2 * blocks_.back().host.size();
        blocks_.push_back({pool_.lease(std::max(bytes, std::min(next, large)))});
    }
    Block& block = blocks_.back();
    return block.host.data() + std::exchange(block.used, block.used + bytes);
}

void Staging::place(StreamHandle stream) {
    std::size_t bytes = 0;
    for (Block& block : blocks_) {
        block.device = block.host.data();
        bytes += block.used;
    }
    if (bulk_->is_host()) return;
    std::byte* next = copy_.emplace(bulk_, bytes, stream).data();
    for (Block& block : blocks_) block.device = std::exchange(next, next + block.used);
}

void Staging::upload(StreamHandle stream) const {
    if (bulk_->is_host()) return;
    for (const Block& block : blocks_) {
        if (block.used > 0) block.host.upload(block.device, block.used, stream);
    }
}

void Staging::clear() noexcept {
    unplace();
    blocks_.clear();
}

}  // namespace sincline::detail
