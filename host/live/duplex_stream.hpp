// An open input and an open output, and all that happens in their callbacks. The output is silent
// until a bridge joins them, so that the devices can be watched first.
#pragma once

#include "host/live/device_stream.hpp"
#include "host/live/limiter.hpp"
#include "host/live/recorder.hpp"

#include <sincline/clock_bridge.hpp>

#include <optional>

namespace sincline::host {

/// The largest sample since it was last read.
class PeakMeter {
public:
    /// [audio]
    void add(const float* samples, Frames count) noexcept;

    /// [any]
    [[nodiscard]] float take() noexcept { return peak_.exchange(0); }

private:
    std::atomic<float> peak_ = 0;
};

/// What lasts from one DuplexStream to the next.
struct CallbackState {
    CallbackState(const StreamSetup& output, bool clip)
        : limiter{output.rate, output.channels, clip} {}

    Limiter limiter;
    PeakMeter in;
    PeakMeter out;
    std::optional<Recorder> recorder;
    Frames most_frames = 0;  ///< After this many, the output is silent.
    std::atomic<Frames> played_frames = 0;
};

/// Its constructor and destructor may hang, so they go through AudioSystem.
class DuplexStream {
public:
    /// Each side has one or two channels. Throws Error.
    DuplexStream(const StreamSetup& in, const StreamSetup& out,
                 std::shared_ptr<CallbackState> shared);

    /// Once only. It takes as many channels as the side with fewer, and gives no more than the
    /// output has.
    void connect(ClockBridge bridge);

    /// Null before connect().
    [[nodiscard]] ClockBridge* bridge() const noexcept { return bridge_; }

    [[nodiscard]] DeviceStream& stream(Direction direction) noexcept {
        return direction == Direction::input ? input_ : output_;
    }

private:
    void capture(const float* samples, Frames frames) noexcept;
    void play(float* samples, Frames frames) noexcept;
    void fade_in(std::span<float> samples) noexcept;

    int in_channels_;
    int out_channels_;
    Frames frames_to_wait_;  // At most, for the first sound.
    Frames fade_frames_;
    Frames faded_frames_ = 0;
    std::shared_ptr<CallbackState> shared_;
    std::vector<float> captured_;
    std::optional<ClockBridge> owned_bridge_;
    std::atomic<ClockBridge*> bridge_ = nullptr;
    // Last, so that the callbacks start after, and end before, all that they use.
    DeviceStream input_;
    DeviceStream output_;
};

}  // namespace sincline::host
