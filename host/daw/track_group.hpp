// Tracks of one rate, played at the rate of the mix as the channels of one engine.
//
// An engine for each track works too, but costs the callback a few microseconds apiece, and its
// channels could not share their filter's taps.
#pragma once

#include "host/daw/loop_reader.hpp"

#include <sincline/engine.hpp>

namespace sincline::host::daw {

/// The speeds that the transport may take. The filter's length is set by `fastest`.
struct SpeedRange {
    double slowest = 1;
    double fastest = 1;
};

struct Source {
    std::shared_ptr<const Clip> clip;  ///< Mono or stereo.
    float gain = 1;
};

class TrackGroup {
public:
    static constexpr std::size_t most_tracks = 64;

    /// [control] Throws ConfigError, which names the clip, or BackendError.
    TrackGroup(std::span<const Source> sources, std::int64_t mix_rate, SpeedRange speeds,
               EngineConfig config);

    /// [audio] That frame of the mix is the next to follow the engine's latency.
    [[nodiscard]] Status cue(Frames position, std::optional<Loop> loop) noexcept;

    /// [audio]
    [[nodiscard]] Status set_speed(double speed, Frames ramp_frames) noexcept;

    /// [audio] Adds up to one block to a stereo bus. The worker is not woken until submit().
    [[nodiscard]] Status add_to(std::span<float> bus) noexcept;

    [[nodiscard]] Engine& engine() noexcept { return engine_; }
    [[nodiscard]] const Engine& engine() const noexcept { return engine_; }

private:
    struct Track {
        LoopReader reader;
        int channels;
        float gain;
    };

    std::vector<Track> tracks_;
    int channels_;
    double ratio_;  // At normal speed.
    Engine engine_;
    std::vector<float> read_;  // One track's input, interleaved as its reader gives it.
    std::vector<float> in_;    // Every channel, one after another.
    std::vector<float> out_;
};

}  // namespace sincline::host::daw
