#include "engine/run/bank/staging.hpp"

#include <algorithm>

#include "engine/core/ratio.hpp"

namespace sincline::detail {

bool Staging::has_room(std::size_t bytes) const noexcept {
    return !blocks_.empty() && blocks_.back().host.size() - blocks_.back().used >= bytes;
}

void Staging::add_block(std::size_t bytes, std::optional<std::byte> silence) {
    // Pinning a much larger block than this would hold up the step that first needs it.
    constexpr std::size_t large = std::size_t{1} << 24;
    const std::size_t next = blocks_.empty() ? 0 : 2 * blocks_.back().host.size();
    bytes = std::max(bytes, std::min(next, large));
    blocks_.push_back({silence ? silent_.lease(bytes, *silence) : pool_.lease(bytes), silence});
}

std::byte* Staging::take(std::size_t bytes) {
    bytes = round_up(bytes, 16);
    if (!has_room(bytes)) add_block(bytes, {});
    Block& block = blocks_.back();
    return block.host.data() + std::exchange(block.used, block.used + bytes);
}

std::byte* Staging::take_silent(std::size_t bytes, std::byte silence, int threads) {
    // Less is cleared in the time that it takes to ask the device.
    constexpr std::size_t worth_the_device = std::size_t{1} << 18;
    if (bytes >= worth_the_device && !runtime_->is_host() &&
        (!has_room(bytes) || blocks_.back().silence != silence)) {
        add_block(bytes, silence);
    }
    std::byte* memory = take(bytes);
    if (blocks_.back().silence != silence) {
        in_parallel_pieces(bytes, threads, [&](std::size_t at, std::size_t size) {
            std::fill_n(memory + at, size, silence);
        });
    }
    return memory;
}

void Staging::place(StreamHandle stream) {
    std::size_t bytes = 0;
    for (Block& block : blocks_) {
        block.device = block.host.data();
        bytes += block.used;
    }
    if (runtime_->is_host()) return;
    std::byte* next = copy_.emplace(runtime_, bytes, stream).data();
    for (Block& block : blocks_) block.device = std::exchange(next, next + block.used);
}

void Staging::upload(StreamHandle stream) const {
    if (runtime_->is_host()) return;
    for (const Block& block : blocks_) {
        if (block.used > 0) block.host.upload(block.device, block.used, stream);
    }
}

void Staging::clear() {
    unplace();
    for (Block& block : blocks_) {
        if (block.silence) silent_.recycle(std::move(block.host), block.used, *block.silence);
    }
    blocks_.clear();
    silent_.clear_recycled();
}

}  // namespace sincline::detail
