// Arithmetic on single samples that the host and every kernel share.
#pragma once

#include <sincline/audio_view.hpp>

namespace sincline::detail {

/// Whether it may enter a ring or a network.
template <class T>
[[nodiscard]] constexpr bool is_valid_sample(T sample) noexcept {
    return sample >= T{-max_sample} && sample <= T{max_sample};
}

/// A bad sample becomes silence.
template <class T>
[[nodiscard]] constexpr T sanitized(T sample) noexcept {
    return is_valid_sample(sample) ? sample : 0;
}

/// The curve of every fade, for `t` from 0 to 1. It has no corner to click on.
template <class T>
[[nodiscard]] constexpr T smoothstep(T t) noexcept {
    return t * t * (3 - 2 * t);
}

}  // namespace sincline::detail
