// Finds the whole frames in bytes that are cut anywhere.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace sincline::python {

class PacketJoiner {
public:
    using Bytes = std::span<const std::byte>;

    PacketJoiner(std::size_t sample_bytes, std::size_t channels)
        : sample_bytes_{sample_bytes}, frame_bytes_{sample_bytes * channels} {}

    /// The frames that this packet completes, aligned: where they lie, or else in `room`.
    /// Nothing changes until advance(), so a packet that is refused meanwhile is not half taken.
    [[nodiscard]] Bytes whole_frames(Bytes packet, std::vector<std::byte>& room) const {
        const std::size_t size = (held_.size() + packet.size()) / frame_bytes_ * frame_bytes_;
        if (held_.empty() && reinterpret_cast<std::uintptr_t>(packet.data()) % sample_bytes_ == 0)
            return packet.first(size);
        room.reserve(held_.size() + packet.size());
        room.insert(room.end(), held_.begin(), held_.end());
        room.insert(room.end(), packet.begin(), packet.end());
        return {room.data(), size};
    }

    /// Keeps what follows those frames.
    void advance(Bytes packet) {
        const std::size_t rest = (held_.size() + packet.size()) % frame_bytes_;
        if (rest <= packet.size()) {
            held_.clear();
            packet = packet.last(rest);
        }
        held_.insert(held_.end(), packet.begin(), packet.end());
    }

    [[nodiscard]] std::size_t held_bytes() const noexcept { return held_.size(); }
    void clear() noexcept { held_.clear(); }

private:
    std::size_t sample_bytes_, frame_bytes_;
    std::vector<std::byte> held_;  // less than a frame
};

}  // namespace sincline::python
