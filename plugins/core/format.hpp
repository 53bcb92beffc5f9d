// What the host has promised.
#pragma once

#include <sincline/audio_view.hpp>

#include <cmath>
#include <cstdint>

namespace sincline::plugin {

inline constexpr int most_channels = 2;

struct Format {
    std::int64_t rate = 48'000;
    Frames block_frames = 512;  ///< Larger blocks work too.
    int inputs = 2;
    int outputs = 2;  ///< No fewer than the inputs.

    /// What passes from a Renderer to its OutputStage: the sound for each output, and then the
    /// host's inputs, as late as that.
    [[nodiscard]] int wet_and_dry() const noexcept { return outputs + inputs; }

    bool operator==(const Format&) const = default;
};

[[nodiscard]] inline float gain_of(double decibels) noexcept {
    return static_cast<float>(std::pow(10, decibels / 20));
}

}  // namespace sincline::plugin
