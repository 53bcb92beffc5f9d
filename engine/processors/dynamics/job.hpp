// A stretch of a gate, a compressor or a limiter, and the steps of their smoothing. Plain data.
//
// Each finds a level from all channels of an instance, smooths what that asks for into one gain,
// and applies it. The smoothing is made of steps that compose, so that it can be scanned.
#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/processors/stateful/job.hpp"

namespace sincline::detail::dynamics {

enum class Mode : std::uint8_t {
    gate,
    key,  ///< A gate that gives its gain, as one row.
    compressor,
    limiter,
};

struct Job : StatefulJob {
    Mode mode = Mode::gate;
    int channels = 1;  ///< Of an instance.
    std::int32_t rate = 1;

    /// Only if it has `from`.
    template <class State>
    [[nodiscard]] constexpr const State& state_before(std::int64_t instance) const noexcept {
        return *static_cast<const State*>(static_cast<const void*>(from + instance * state_stride));
    }

    /// `states` is `to`, or a checkpoint, and may be null.
    template <class State>
    constexpr void save(std::byte* states, std::int64_t instance,
                        const State& state) const noexcept {
        if (states != nullptr)
            *static_cast<State*>(static_cast<void*>(states + instance * state_stride)) = state;
    }

    /// Saves the state before that frame, if a checkpoint lies there.
    template <class State>
    constexpr void checkpoint(Frames frame, std::int64_t instance,
                              const State& state) const noexcept {
        if (frame > output.begin && frame <= output.end)
            save(checkpoints.at(frame), instance, state);
    }
};

inline constexpr float db_per_octave = 6.0205999133F;

/// A release aims so far past its target, and so arrives there in a finite time.
inline constexpr float release_overshoot_db = 0.01F;

/// For the compressor. Rounding depends on the order of a scan, so its tiles lie at fixed frames,
/// and a job that ends within one leaves its state at that tile's start.
struct CompressorState {
    double released = 0, smoothed = 0;  ///< Reductions in dB.
    std::int64_t behind = 0;            ///< It is that of so many frames earlier.
};

/// A state lies at a multiple of the least, and so does a fresh one.
inline constexpr Frames least_compressor_tile = 16, most_compressor_tile = 128;

}  // namespace sincline::detail::dynamics
