// The gate's logic. Its state is in integers, so any cut and any order of a scan give the same
// bits.
#pragma once

#include <cmath>
#include <limits>

#include "engine/core/samples.hpp"
#include "engine/processors/dynamics/job.hpp"

namespace sincline::detail::dynamics {

/// A period of a bass's low E, so that a note cannot close it between two of its own peaks.
inline constexpr float least_hold_ms = 25;

/// Enough bits to time a fade of millions of frames to within a small part of one.
inline constexpr std::int64_t fully_open = std::int64_t{1} << 46;

struct GateState {
    std::int64_t fade = 0;  ///< From 0 to fully_open.
    std::int32_t hold = 0;  ///< It closes once this has run down to 0.
    std::int32_t open = 0;  ///< 0 or 1.
};

/// Adds to a count, within bounds.
template <class T>
struct Count {
    T add = 0, least = 0, most = std::numeric_limits<T>::max() / 2;

    [[nodiscard]] static constexpr Count set(T value) noexcept { return {0, value, value}; }

    [[nodiscard]] constexpr T operator()(T count) const noexcept {
        const T sum = count + add;
        return sum < least ? least : sum > most ? most : sum;
    }

    [[nodiscard]] constexpr Count then(const Count& next) const noexcept {
        return {add + next.add, next(least), next(most)};
    }
};

/// The parameters at one frame, and the step that they give each part of the state.
struct GateSettings {
    float opens_above = 0, closes_below = 0;
    std::int32_t hold = 0;
    std::int64_t rise = 0, fall = 0;

    [[nodiscard]] static constexpr GateSettings at(const Job& job, Frames frame) noexcept {
        const float threshold_db = job.parameter(0, frame), hold_ms = job.parameter(3, frame);
        const auto slope = [&](int parameter) {
            const float frames = job.parameter(parameter, frame) * (job.rate * 1e-3F);
            return static_cast<std::int64_t>(fully_open / (frames > 1 ? frames : 1)) + 1;
        };
        const double held = (hold_ms > least_hold_ms ? hold_ms : least_hold_ms) * (job.rate * 1e-3);
        return {std::exp2(threshold_db / db_per_octave),
                std::exp2((threshold_db - job.parameter(1, frame)) / db_per_octave),
                static_cast<std::int32_t>(std::rint(held)) + 1, slope(2), slope(4)};
    }

    [[nodiscard]] constexpr Count<std::int32_t> hold_step(float level) const noexcept {
        return level >= closes_below ? Count<std::int32_t>::set(hold) : Count<std::int32_t>{-1};
    }

    [[nodiscard]] constexpr Count<std::int32_t> open_step(float level,
                                                          std::int32_t held) const noexcept {
        return {0, level > opens_above ? 1 : 0, held > 0 ? 1 : 0};
    }

    [[nodiscard]] constexpr Count<std::int64_t> fade_step(std::int32_t open) const noexcept {
        return {open != 0 ? rise : -fall, 0, fully_open};
    }

    [[nodiscard]] constexpr GateState settled(float level) const noexcept {
        const bool open = level > opens_above;
        return {open ? fully_open : 0, hold_step(level)(0), open ? 1 : 0};
    }
};

[[nodiscard]] constexpr float gate_gain(std::int64_t fade) noexcept {
    return smoothstep(static_cast<float>(fade) * (1.0F / fully_open));
}

}  // namespace sincline::detail::dynamics
