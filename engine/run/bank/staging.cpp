#include "engine/run/bank/staging.hpp"

#include <algorithm>

#include "engine/core/ratio.hpp"

namespace sincline::detail {

bool Staging::has_room(std::size_t bytes) const noexcept {
    return !allocations_.empty() &&
           allocations_.back().host.size() - allocations_.back().used >= bytes;
}

void Staging::add_block(std::size_t bytes, std::optional<std::byte> silence) {
    // Pinning a much larger allocation than this would hold up the step that first needs it.
    constexpr std::size_t large = std::size_t{1} << 24;
    const std::size_t next = allocations_.empty() ? 0 : 2 * allocations_.back().host.size();
    bytes = std::max(bytes, std::min(next, large));
    allocations_.push_back(
        {silence ? silent_.lease(bytes, *silence) : pool_.lease(bytes), silence, size()});
}

std::byte* Staging::take(std::size_t bytes) {
    bytes = round_up(bytes, alignment);
    if (!has_room(bytes)) add_block(bytes, {});
    Allocation& allocation = allocations_.back();
    return allocation.host.data() + std::exchange(allocation.used, allocation.used + bytes);
}

std::byte* Staging::take_silent(std::size_t bytes, std::byte silence, int threads) {
    // Less is cleared in the time that it takes to ask the device.
    constexpr std::size_t worth_the_device = std::size_t{1} << 18;
    if (bytes >= worth_the_device && !runtime_->is_host() &&
        (!has_room(bytes) || allocations_.back().silence != silence)) {
        add_block(bytes, silence);
    }
    std::byte* memory = take(bytes);
    if (allocations_.back().silence != silence) {
        in_parallel_pieces(bytes, threads, [&](std::size_t at, std::size_t size) {
            std::fill_n(memory + at, size, silence);
        });
    }
    return memory;
}

const std::byte* Staging::on_host(std::size_t place) const noexcept {
    const Allocation& allocation =
        *std::prev(std::ranges::upper_bound(allocations_, place, {}, &Allocation::place));
    return allocation.host.data() + (place - allocation.place);
}

void Staging::place(StreamHandle stream) {
    uploaded_ = 0;
    segments_.clear();
    if (!runtime_->is_host()) copy_.emplace(runtime_, size(), stream);
    for (const Allocation& each : allocations_)
        segments_.push_back({each.place, copy_ ? copy_->data() + each.place : each.host.data()});
}

void Staging::upload(std::size_t end, StreamHandle stream) {
    if (!copy_) return;
    for (const Allocation& each : allocations_) {
        const std::size_t until = std::min(end, each.place + each.used);
        if (until <= uploaded_) continue;
        each.host.upload(copy_->data() + uploaded_, until - uploaded_, stream,
                         uploaded_ - each.place);
        uploaded_ = until;
    }
}

void Staging::clear() {
    unplace();
    for (Allocation& allocation : allocations_) {
        if (allocation.silence)
            silent_.recycle(std::move(allocation.host), allocation.used, *allocation.silence);
    }
    allocations_.clear();
    silent_.clear_recycled();
}

}  // namespace sincline::detail
