// Many small blocks of device memory, in few allocations.
#pragma once

#include <algorithm>
#include <vector>

#include "engine/device/device.hpp"

namespace sincline::detail {

/// All blocks of one pool have one size. All [control].
class BlockPool {
public:
    /// It holds zeros, or what its last user left.
    [[nodiscard]] void* take(Device& device, std::size_t bytes) {
        if (free_.empty()) {
            // Slabs grow with the bank, but stay small enough not to hold up a step.
            const std::size_t slab = std::clamp<std::size_t>(made_ * bytes / 4, 1 << 18, 1 << 24);
            const std::size_t count = std::max<std::size_t>(slab / bytes, 1);
            if (free_.capacity() < made_ + count) free_.reserve(2 * made_ + count);
            slabs_.push_back(device.allocate(count * bytes));
            auto* first = static_cast<std::byte*>(slabs_.back().get());
            for (std::size_t i = count; i > 0; --i) free_.push_back(first + (i - 1) * bytes);
            made_ += count;
        }
        void* block = free_.back();
        free_.pop_back();
        return block;
    }

    void give_back(void* block) noexcept { free_.push_back(block); }

private:
    std::vector<DeviceMemory> slabs_;
    std::vector<void*> free_;
    std::size_t made_ = 0;
};

}  // namespace sincline::detail
