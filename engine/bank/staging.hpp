// Pinned memory that fills on the host, and then goes to the device in a few large copies.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "engine/array/pinned_pool.hpp"
#include "engine/array/storage.hpp"

namespace sincline::detail {

/// All [control].
class Staging {
public:
    Staging(std::shared_ptr<Bulk> bulk, PinnedPool& pool) : bulk_{std::move(bulk)}, pool_{pool} {}

    /// Aligned to 16. It stays where it is until clear().
    [[nodiscard]] std::byte* take(std::size_t bytes);

    /// Of the last take(), if there is one.
    [[nodiscard]] std::shared_ptr<const void> owner() const noexcept {
        return blocks_.empty() ? nullptr : blocks_.back().host.owner();
    }

    /// The end of the last take(), from here on, was not needed.
    void give_back(const std::byte* from) noexcept {
        blocks_.back().used = from - blocks_.back().host.data();
    }

    /// Gives all that has been taken a place on the device. The CPU uses it where it lies.
    void place(StreamHandle stream);
    void upload(StreamHandle stream) const;

    /// Between place() and unplace(). Null stays null.
    template <class T>
    [[nodiscard]] const T* on_device(const T* staged) const noexcept {
        const auto address = reinterpret_cast<std::uintptr_t>(staged);
        for (const Block& block : std::views::reverse(blocks_)) {
            const auto offset = address - reinterpret_cast<std::uintptr_t>(block.host.data());
            if (offset < block.used) return reinterpret_cast<const T*>(block.device + offset);
        }
        return nullptr;
    }

    /// The device's copy goes once the work queued so far is done.
    void unplace() noexcept { copy_.reset(); }
    void clear() noexcept;

private:
    struct Block {
        PinnedPool::Lease host;
        std::size_t used = 0;
        std::byte* device = nullptr;
    };

    std::shared_ptr<Bulk> bulk_;
    PinnedPool& pool_;
    std::vector<Block> blocks_;
    std::optional<Storage> copy_;
};

}  // namespace sincline::detail
