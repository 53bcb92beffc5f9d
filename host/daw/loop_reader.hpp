// A clip as the one unbroken stream that an engine wants: silent past its end, and with the
// passes of a loop laid one after another.
//
// Seeking the engine at each pass would leave a gap as long as its latency. This way it never
// knows of the loop, and its filter reads straight across the seam.
#pragma once

#include "host/demo/clip.hpp"

#include <memory>
#include <optional>
#include <span>

namespace sincline::host::daw {

/// Seams and seeks are faded over 1/200 s: long enough not to click, and too short to hear as such.
inline constexpr std::int64_t fades_per_second = 200;

/// A gain that leaves 0 and reaches 1 with no corner.
[[nodiscard]] constexpr float fade_gain(Frames at, Frames length) noexcept {
    const float x = static_cast<float>(at) / static_cast<float>(length);
    return x * x * (3 - 2 * x);
}

/// In frames of the mix. `end` is the first that is not played.
struct Loop {
    Frames start = 0;
    Frames end = 0;
};

class LoopReader {
public:
    LoopReader(std::shared_ptr<const Clip> clip, std::int64_t mix_rate);

    /// [audio] Starts again, in the first pass.
    void rewind(std::optional<Loop> loop) noexcept;

    /// [audio] Fills `samples`, interleaved, from the stream's frame `first`. Between rewinds it
    /// only goes forward.
    void read(Frames first, std::span<float> samples) noexcept;

private:
    [[nodiscard]] Frames nearest_frame(Frames mix_frames) const noexcept;
    void begin_pass(std::int64_t pass) noexcept;
    void copy(Frames first, std::span<float> samples) const noexcept;
    [[nodiscard]] float sample(Frames frame, int channel) const noexcept;

    std::shared_ptr<const Clip> clip_;
    std::int64_t mix_rate_;
    Frames fade_;
    std::optional<Loop> loop_;
    std::int64_t pass_ = 0;
    Frames shift_ = 0;       // A frame of the stream, less this, is a frame of the clip.
    Frames next_shift_ = 0;  // The same for the next pass,
    Frames seam_ = 0;        // which begins at this frame of the stream.
};

}  // namespace sincline::host::daw
