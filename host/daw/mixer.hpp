// Plays tracks at any rates into one stereo mix, with effects, a send bus and a transport: seek,
// loop and varispeed.
//
//     Mixer mixer{{{drums}, {voice}}, {.speeds = {0.5, 2}, .engine = {.block_frames = 64}}};
//     const Status status = mixer.process(out);  // in the audio callback
//
// Every [audio] call is for the audio thread. A user interface would send them there in a queue.
#pragma once

#include "host/daw/track_group.hpp"

namespace sincline::host::daw {

struct MixerConfig {
    std::int64_t rate = 48'000;
    SpeedRange speeds{};
    ChainSpec send{};    ///< Such as a reverb. Without it, the tracks' sends go nowhere.
    ChainSpec master{};  ///< On the sum of the tracks and the send bus. It ends in stereo.
    /// For the tracks' engines. Its rescue_budget is for all of them together. Name the back end:
    /// with `automatic` each engine would choose for its own small load.
    EngineConfig engine{.backend = Backend::cpu};
};

/// Where to play from, in frames of the mix. From a loop's end or later, it plays straight on.
struct Cue {
    Frames position = 0;
    std::optional<Loop> loop{};  ///< At least shortest_loop() long.
};

class Mixer {
public:
    /// [control] It starts at position 0. Throws ConfigError or BackendError.
    Mixer(const std::vector<Source>& sources, const MixerConfig& config);

    /// [audio] Fills `out`, which is interleaved stereo of any length.
    [[nodiscard]] Status process(std::span<float> out) noexcept;

    /// [audio] For a stopped transport: the position comes out after exactly latency_frames().
    [[nodiscard]] Status cue(const Cue& cue) noexcept;

    /// [audio] For a running one: it fades out, and has faded back in by the new position.
    [[nodiscard]] Status seek(const Cue& cue) noexcept;

    /// [audio] Within MixerConfig::speeds. The ramp is heard after latency_frames().
    [[nodiscard]] Status set_speed(double speed, Frames ramp_frames = 0) noexcept;

    /// [audio] Of a track's effects, whose steps are the processors. A frame counts from the start
    /// of the next block, and must lie within that. It is heard after latency_frames().
    [[nodiscard]] Status set_parameter(std::size_t track, const ParameterChange& change) noexcept;

    /// [any] Offline, process() waits for the worker, so nothing is ever late.
    void set_offline(bool offline) noexcept;

    /// [any] The tracks' buffering, and what the send bus and the master look ahead.
    [[nodiscard]] Frames latency_frames() const noexcept {
        return track_latency_ + master_.latency_frames();
    }

    /// [any] A pass must hold its own fade.
    [[nodiscard]] static constexpr Frames shortest_loop(std::int64_t rate) noexcept {
        return 2 * (rate / fades_per_second + 1);
    }

    [[nodiscard]] const MixerConfig& config() const noexcept { return config_; }
    [[nodiscard]] std::size_t tracks() const noexcept { return group_of_.size(); }
    [[nodiscard]] const std::vector<TrackGroup>& groups() const noexcept { return groups_; }

private:
    [[nodiscard]] bool is_valid(const Cue& cue) const noexcept;
    [[nodiscard]] Status cue_tracks(const Cue& cue) noexcept;
    [[nodiscard]] Status jump(Cue cue) noexcept;
    [[nodiscard]] Status mix(std::span<float> out) noexcept;
    void apply_fade(std::span<float> bus) noexcept;

    MixerConfig config_;
    int bus_channels_;
    Engine master_;
    std::vector<float> bus_;
    std::vector<TrackGroup> groups_;
    std::vector<std::size_t> group_of_;  // For each track.
    Frames track_latency_ = 0;
    double speed_ = 1;
    Frames fade_;
    Frames level_;     // From 0, silent, to fade_.
    Frames wait_ = 0;  // Frames until it starts to fade in.
    std::optional<Cue> pending_;
};

}  // namespace sincline::host::daw
