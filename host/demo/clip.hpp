// The audio that the demo plays. It lies in memory, as an audio thread must not wait for a disk.
#pragma once

#include <sincline/audio_view.hpp>

#include <string>
#include <vector>

namespace sincline::host {

struct Clip {
    std::string title;
    std::int64_t rate = 0;
    int channels = 0;
    std::vector<float> samples{};  ///< Interleaved.

    [[nodiscard]] Frames frames() const noexcept { return std::ssize(samples) / channels; }
};

/// A plucked arpeggio, in stereo at 44.1 kHz.
[[nodiscard]] Clip synthesise_clip(double seconds);

/// The first `seconds` of a file, or all of it if it is shorter. Throws FileError.
[[nodiscard]] Clip load_clip(const std::string& path, double seconds);

}  // namespace sincline::host
