// Hides a lost chunk: the last sample dies away, and the sound fades back in when it returns.
#pragma once

#include <sincline/audio_view.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace sincline::detail {

/// All output passes through it, so that it knows where a fade must begin.
class Fader {
public:
    /// [control]
    Fader(int channels, std::int64_t rate);

    /// [audio] `out` holds real output. It is changed only just after a loss.
    void play(AudioView out) noexcept;

    /// [audio] There is nothing for `out`.
    void cover(AudioView out) noexcept;

    /// [audio]
    void reset() noexcept;

    [[nodiscard]] bool is_fading() const noexcept { return since_return_ < length_; }

    /// While it is not fading, play() would only set these, one for each channel.
    [[nodiscard]] std::span<double> last_samples() noexcept { return last_; }

private:
    void mix(AudioView out, bool audible) noexcept;

    std::vector<double> last_;  // each channel's latest output
    std::vector<double> held_;  // and its value when the loss began
    Frames length_;
    Frames since_loss_;    // both stop at length_
    Frames since_return_;  // 0 during a loss
};

}  // namespace sincline::detail
