// How loud an impulse response is.
#pragma once

#include <cstdint>
#include <span>

namespace sincline::detail {

/// About how many times these taps multiply the power of music.
[[nodiscard]] double musical_power(std::span<const float> taps, std::int64_t rate) noexcept;

}  // namespace sincline::detail
