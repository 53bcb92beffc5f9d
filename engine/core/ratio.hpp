// Exact arithmetic between positions at two rates, so that nothing drifts.
#pragma once

#include <sincline/audio_view.hpp>

#include <cstdint>
#include <numeric>

namespace sincline::detail {

/// Leaves room to multiply by the largest ratio in 63 bits.
inline constexpr Frames max_position = Frames{1} << 52;

struct Division {
    std::int64_t quotient;   // rounded down
    std::int64_t remainder;  // never negative
};

constexpr Division divide(std::int64_t value, std::int64_t by) noexcept {
    const std::int64_t rest = value % by;
    return rest < 0 ? Division{value / by - 1, rest + by} : Division{value / by, rest};
}

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t by) noexcept {
    return (value + by - 1) / by;
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t step) noexcept {
    return divide_up(value, step) * step;
}

/// `up` output frames for every `down` input frames, in lowest terms.
struct Ratio {
    std::int64_t up = 1;
    std::int64_t down = 1;

    static constexpr Ratio of_rates(std::int64_t in_rate, std::int64_t out_rate) noexcept {
        const std::int64_t common = std::gcd(in_rate, out_rate);
        return {out_rate / common, in_rate / common};
    }

    [[nodiscard]] constexpr Ratio inverse() const noexcept { return {down, up}; }

    [[nodiscard]] constexpr double to_double() const noexcept {
        return static_cast<double>(up) / static_cast<double>(down);
    }

    /// frames * up / down, for either sign.
    [[nodiscard]] constexpr Division scale(Frames frames) const noexcept {
        constexpr Frames small = Frames{1} << 31;
        if (-small < frames && frames < small) return divide(frames * up, down);
        // Whole periods first, so that the product cannot overflow.
        const Division periods = divide(frames, down);
        const Division rest = divide(periods.remainder * up, down);
        return {periods.quotient * up + rest.quotient, rest.remainder};
    }

    [[nodiscard]] constexpr Frames floor(Frames frames) const noexcept {
        return scale(frames).quotient;
    }

    [[nodiscard]] constexpr Frames ceil(Frames frames) const noexcept {
        const Division exact = scale(frames);
        return exact.quotient + (exact.remainder != 0 ? 1 : 0);
    }
};

}  // namespace sincline::detail
