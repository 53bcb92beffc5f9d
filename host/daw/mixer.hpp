// Plays tracks at any rates into one stereo mix, with a transport: seek, loop and varispeed.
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
    /// For every engine. Its rescue_budget is for all of them together. Name the back end: with
    /// `automatic` each engine would choose for its own small load.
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

    /// [any] Offline, process() waits for the worker, so nothing is ever late.
    void set_offline(bool offline) noexcept;

    /// [any] That of the slowest track, to which the others are delayed.
    [[nodiscard]] Frames latency_frames() const noexcept { return latency_; }

    /// [any] A pass must hold its own fade.
    [[nodiscard]] static constexpr Frames shortest_loop(std::int64_t rate) noexcept {
        return 2 * (rate / fades_per_second + 1);
    }

    [[nodiscard]] const MixerConfig& config() const noexcept { return config_; }
    [[nodiscard]] std::size_t tracks() const noexcept { return tracks_; }
    [[nodiscard]] const std::vector<TrackGroup>& groups() const noexcept { return groups_; }

private:
    [[nodiscard]] bool is_valid(const Cue& cue) const noexcept;
    [[nodiscard]] Status jump(Cue cue) noexcept;
    [[nodiscard]] Status mix(std::span<float> out) noexcept;
    void apply_fade(std::span<float> out) noexcept;

    MixerConfig config_;
    std::size_t tracks_;
    std::vector<TrackGroup> groups_;
    Frames latency_ = 0;
    std::vector<float> bus_;  // This block, and after it what the quicker tracks have given early.
    double speed_ = 1;
    Frames fade_;
    Frames level_;     // From 0, silent, to fade_.
    Frames wait_ = 0;  // Frames until it starts to fade in.
    std::optional<Cue> pending_;
};

}  // namespace sincline::host::daw
