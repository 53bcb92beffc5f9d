// Which samples each frame of a recipe takes, and when it exists. Plain data.
#pragma once

#include <sincline/mel.hpp>

#include <algorithm>

#include "engine/core/ratio.hpp"

namespace sincline::detail::mel {

/// [control] Throws ConfigError.
void check(const MelRecipe& recipe);

struct Framing {
    Framing() = default;
    constexpr explicit Framing(const MelRecipe& recipe)
        : hop{recipe.hop},
          window{recipe.window},
          lead{recipe.offset - recipe.fft_size / 2 + (recipe.fft_size - recipe.window) / 2},
          least{recipe.style == MelStyle::vocoder   ? 1
                : recipe.style == MelStyle::whisper ? hop
                                                    : std::max(lead + window, 1)} {}

    int hop = 1, window = 1;
    int lead = 0;   ///< Where frame 0 begins.
    int least = 1;  ///< The samples of the shortest clip that has a frame.

    [[nodiscard]] constexpr Frames begin(Frames frame) const { return frame * hop + lead; }

    [[nodiscard]] constexpr Frames frames_in_clip(Frames samples) const {
        return samples < least ? 0 : (samples - least) / hop + 1;
    }

    /// Those that no later sample can change.
    [[nodiscard]] constexpr Frames frames_so_far(Frames samples) const {
        const int needed = std::max(least, lead + window);
        return samples < std::max(needed, 1 - lead) ? 0 : (samples - needed) / hop + 1;
    }

    [[nodiscard]] constexpr Frames frames_after(Frames samples, bool ended) const {
        return ended ? frames_in_clip(samples) : frames_so_far(samples);
    }

    /// How far back a stream's frames that are yet to come may read, with the mirror at its end.
    [[nodiscard]] constexpr int history() const {
        return std::max(window + std::max(lead, 0), hop - lead);
    }
};

/// As often as it takes, for audio that is shorter than a window.
[[nodiscard]] constexpr Frames mirrored(Frames at, Frames samples) {
    const Frames last = samples - 1;
    if (at >= 0 && at <= last) return at;
    if (last == 0) return 0;
    at = (at < 0 ? -at : at) % (2 * last);
    return std::min(at, 2 * last - at);
}

}  // namespace sincline::detail::mel
