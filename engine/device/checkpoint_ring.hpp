// Where a kernel saves a state that never ends. Plain data.
#pragma once

#include <sincline/audio_view.hpp>

#include <cstddef>
#include <cstdint>

namespace sincline::detail {

struct CheckpointRing {
    std::byte* data = nullptr;  ///< In mapped host memory. Null if none are saved.
    std::size_t bytes = 0;      ///< Of one, for all instances.
    int shift = 0;              ///< They are 2^shift frames apart.
    std::uint32_t mask = 0;

    /// The place of the state as it is before this frame, or null if that is not saved.
    [[nodiscard]] constexpr std::byte* at(Frames frame) const noexcept {
        if (data == nullptr || (frame & ((Frames{1} << shift) - 1)) != 0) return nullptr;
        return data + (static_cast<std::uint32_t>(frame >> shift) & mask) * bytes;
    }
};

}  // namespace sincline::detail
