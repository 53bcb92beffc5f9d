// Carries audio between two devices whose clocks differ: one thread pushes and another pulls.
//
//     ClockBridge bridge{{.in_rate = 44'100, .out_rate = 48'000}, {.channels = 2}};
//     const Status taken = bridge.push(in);   // in the microphone's callback
//     const Status given = bridge.pull(out);  // in the speaker's
//
// It measures the drift from the times of those calls, and trims the ratio so that the latency
// holds still. Output is silent until both sides run. After a stall it fades, and starts again.
#pragma once

#include <sincline/engine.hpp>

#include <memory>
#include <optional>
#include <vector>

namespace sincline {

struct BridgeConfig {
    int channels = 2;
    /// Each side's largest usual block. Other sizes work too.
    Frames in_block_frames = 256;
    Frames out_block_frames = 256;
    /// A promise that every pull has exactly out_block_frames. On a GPU it saves one block.
    bool constant_block = false;
    /// Latency beyond the least that the blocks and filters need, from 0 to 2 s. It must cover how
    /// unevenly both callbacks come.
    double margin_seconds = 0.002;
    /// Raises the margin, up to 0.2 s, when calls turn out to be less even than it allows.
    bool raise_margin = false;
    /// On the CPU the work is done inside pull(). On a GPU it is as in an Engine.
    Backend backend = Backend::automatic;
    int device = 0;
    bool resident_kernel = false;
};

struct BridgeStats {
    bool playing = false;  ///< Both sides run, and audio is getting through.
    bool locked = false;   ///< The latency has settled.
    /// How much faster the input's clock runs than the output's. It can follow 2,000 either way.
    double drift_ppm = 0;
    /// From the moment a frame is captured, taking a block's last to be as old as its push(), to
    /// the moment it is played, taking a block's first to be played at its pull().
    double latency_seconds = 0;
    double target_seconds = 0;   ///< What the latency is being held to.
    std::int64_t underruns = 0;  ///< Times that the input ran dry.
    std::int64_t overruns = 0;   ///< Times that input was dropped, as the output had stalled.
    EngineStats engine{};
};

class ClockBridge {
public:
    /// [control] `spec` has the nominal rates, and no variable range. `then` follows it, and the
    /// output is at the last one's rate. Throws ConfigError or BackendError.
    ClockBridge(const ResampleSpec& spec, const BridgeConfig& config,
                const std::vector<Processor>& then = {});

    /// [control] Stop both threads' calls first.
    ~ClockBridge();
    ClockBridge(ClockBridge&&) noexcept;
    ClockBridge& operator=(ClockBridge&&) noexcept;

    // One thread may push while another pulls. `seconds` is the time of the call, on any clock that
    // both sides share and that never goes back. By default it is std::chrono::steady_clock.

    /// [audio] Takes all of `in`.
    [[nodiscard]] Status push(ConstAudioView in, std::optional<double> seconds = {}) noexcept;

    /// [audio] Fills `out`. Status::lost is as in Engine::process().
    [[nodiscard]] Status pull(AudioView out, std::optional<double> seconds = {}) noexcept;

    /// [any] As in Engine, for a processor of `then`. Frames are those that have been pulled.
    [[nodiscard]] Status set_parameter(ParameterChange change) noexcept;

    /// [any]
    [[nodiscard]] BridgeStats stats() const noexcept;

    /// [any] As in Engine.
    [[nodiscard]] int output_channels() const noexcept;
    [[nodiscard]] Backend backend() const noexcept;
    [[nodiscard]] Guarantee guarantee() const noexcept;

private:
    struct Impl;
    std::unique_ptr<Impl> impl_;
};

}  // namespace sincline
