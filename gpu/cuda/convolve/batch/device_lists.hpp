// Takes a launch's lists to the device in one copy.
#pragma once

#include <cstring>
#include <vector>

#include "engine/core/ratio.hpp"
#include "engine/device/pinned_pool.hpp"
#include "engine/device/temporary.hpp"
#include "gpu/cuda/driver/task_list.hpp"

namespace sincline::detail::cuda {

template <class Item>
[[nodiscard]] std::size_t bytes_of(const std::vector<Item>& items) {
    return round_up(items.size() * sizeof(Item), 256);
}

/// [control] Device memory for some lists and some room after them.
class DeviceLists {
public:
    DeviceLists(Runtime& runtime, PinnedPool& pinned, std::size_t list_bytes,
                std::size_t room_bytes, StreamHandle stream)
        : stream_{stream},
          staged_{pinned.lease(list_bytes)},
          memory_{runtime, list_bytes + room_bytes, stream} {}

    template <class Item>
    TaskList<Item> add(const std::vector<Item>& items, std::uint32_t tiles) {
        if (!items.empty()) {
            std::memcpy(staged_.data() + used_, items.data(), items.size() * sizeof(Item));
        }
        const auto* first = reinterpret_cast<const Item*>(memory_.data() + used_);
        used_ += bytes_of(items);
        return {first, static_cast<std::uint32_t>(items.size()), tiles};
    }

    /// Returns the room.
    void* upload() {
        staged_.upload(memory_.data(), used_, stream_);
        return memory_.data() + used_;
    }

private:
    StreamHandle stream_;
    PinnedPool::Lease staged_;
    Temporary memory_;
    std::size_t used_ = 0;
};

}  // namespace sincline::detail::cuda
