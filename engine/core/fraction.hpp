// A batch's ratios, whose terms may be far larger than a stream's.
#pragma once

#include <cstdint>

#include "engine/core/compiler.hpp"
#include "engine/core/ring.hpp"

namespace sincline::detail {

/// A time or a step in frames, with 64 bits after the point.
struct Fixed {
    Wide value = 0;

    [[nodiscard]] constexpr Frames whole() const noexcept {
        return static_cast<Frames>(value >> 64);
    }
    /// In units of 2^-64.
    [[nodiscard]] constexpr std::uint64_t part() const noexcept {
        return static_cast<std::uint64_t>(value);
    }
    [[nodiscard]] constexpr Fixed times(Frames count) const noexcept { return {value * count}; }
    [[nodiscard]] constexpr double to_double() const noexcept {
        return static_cast<double>(whole()) + static_cast<double>(part()) * 0x1p-64;
    }
};

/// The longest clip, in or out. A Fixed step then drifts by less than 2^-24 of a frame.
inline constexpr Frames max_clip_frames = Frames{1} << 40;

/// `up` output frames for every `down` input frames, in lowest terms, each below 2^110.
struct Fraction {
    Wide up = 1;
    Wide down = 1;

    [[nodiscard]] static Fraction reduced(Wide up, Wide down) noexcept;

    /// The simplest that rounds to `value`, which is from 2^-11 to 2^24.
    [[nodiscard]] static Fraction simplest(double value) noexcept;

    /// ceil(frames * up / down), exactly.
    [[nodiscard]] Frames scale_up(Frames frames) const noexcept;

    /// down / up, rounded down: input frames from one output to the next.
    [[nodiscard]] Fixed step() const noexcept;

    friend constexpr bool operator==(const Fraction&, const Fraction&) = default;
};

}  // namespace sincline::detail
