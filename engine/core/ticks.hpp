// Where each output lies, in a stream whose ratio varies. Plain data.
//
// The audio thread writes them ahead of the work, so a kernel needs to know nothing of ramps, and
// any range of output can still be computed on its own.
#pragma once

#include <sincline/audio_view.hpp>

#include <cstddef>
#include <cstdint>

namespace sincline::detail {

struct alignas(16) Tick {
    Frames frame = 0;        ///< The input frame at or before the output.
    std::uint32_t part = 0;  ///< And how far after it, in units of 2^-32.
    float scale = 1;         ///< Frames of the lower rate for each of the input.
};

/// Indexed by output position, as a Ring is. Null for a fixed ratio.
struct TickRing {
    Tick* data = nullptr;
    std::uint32_t mask = 0;

    [[nodiscard]] constexpr Tick& operator[](Frames output) const noexcept {
        return data[static_cast<std::uint32_t>(output) & mask];
    }
    [[nodiscard]] constexpr Frames capacity() const noexcept { return Frames{mask} + 1; }
    constexpr explicit operator bool() const noexcept { return data != nullptr; }
};

}  // namespace sincline::detail
