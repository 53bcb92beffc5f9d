// Tracks of one rate as the channels of one engine, which resamples them and mixes them down.
//
// A track with effects has an engine to itself, since an engine's channels share its parameters.
// The others share one, because each engine costs the callback a few microseconds.
#pragma once

#include "host/daw/loop_reader.hpp"

#include <sincline/chain.hpp>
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
    ChainSpec
        effects{};   ///< Before the gain. They run at the mix's rate, and end in mono or stereo.
    float send = 0;  ///< The share that also goes to the send bus, after the gain.
};

class TrackGroup {
public:
    /// [control] The bus has left and right, and with 4 channels also the send's. Throws
    /// ConfigError, which names the clip, or BackendError.
    TrackGroup(std::span<const Source> sources, std::int64_t mix_rate, int bus_channels,
               SpeedRange speeds, EngineConfig config);

    /// [audio] That frame of the mix is the next to follow the engine's latency.
    [[nodiscard]] Status cue(Frames position, std::optional<Loop> loop) noexcept;

    /// [audio]
    [[nodiscard]] Status set_speed(double speed, Frames ramp_frames) noexcept;

    /// [audio] As Mixer::set_parameter().
    [[nodiscard]] Status set_parameter(ParameterChange change) noexcept;

    /// [audio] Adds up to one block to the interleaved bus. The worker is not woken until submit().
    [[nodiscard]] Status add_to(std::span<float> bus) noexcept;

    [[nodiscard]] Engine& engine() noexcept { return engine_; }
    [[nodiscard]] const Engine& engine() const noexcept { return engine_; }

private:
    struct Track {
        LoopReader reader;
        int channels;
    };

    std::vector<Track> tracks_;
    int channels_;
    double ratio_;  // At normal speed.
    int effects_;
    Frames position_ = 0;  // Of the next block, as the engine counts it.
    Engine engine_;
    std::vector<float> read_;  // One track's input, interleaved as its reader gives it.
    std::vector<float> in_;    // Every channel, one after another.
    std::vector<float> out_;
};

}  // namespace sincline::host::daw
