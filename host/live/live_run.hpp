// One run from a microphone to a speaker, as the controlling thread sees it: it opens the devices,
// finds the least buffering that they hold, and notices when one stops.
//
//     LiveRun run{options, steps};
//     while (!run.is_complete()) run.step();
//     run.finish();
#pragma once

#include "host/live/duplex_stream.hpp"
#include "host/live/live_chain.hpp"

#include <deque>

namespace sincline::host {

struct SideState {
    StreamSetup setup{};
    Frames block_frames = 0;  ///< The largest that came.
    double delay_seconds = 0;
    std::int64_t xruns = 0;
    float level = 0;  ///< The recent peak.
    float peak = 0;   ///< Of the whole run.
};

/// Counts are totals for the whole run.
struct LiveState {
    SideState input{};
    SideState output{};
    LiveControls controls{};
    bool has_started = false;
    double seconds = 0;  ///< Played so far.
    Backend backend = Backend::cpu;
    BridgeStats bridge{};
    double turned_down_db = 0;  ///< The most that the limiter has taken off.
    bool is_realtime = false;
    int reopenings = 0;  ///< Times that the buffers had to grow after the start.
    std::optional<RecordingStats> recording{};

    [[nodiscard]] double latency_seconds() const noexcept {
        return input.delay_seconds + bridge.latency_seconds + output.delay_seconds;
    }
    [[nodiscard]] std::int64_t dropouts() const noexcept {
        return input.xruns + output.xruns + bridge.underruns + bridge.overruns;
    }
};

class LiveRun {
public:
    /// Throws Error that says what to do.
    LiveRun(const LiveOptions& options, const LoadedChain& steps);
    ~LiveRun();
    LiveRun(const LiveRun&) = delete;
    LiveRun& operator=(const LiveRun&) = delete;

    /// Waits for a moment, and sees to the devices. Throws Error once the run cannot go on.
    void step();

    /// Each change glides.
    void set_controls(const LiveControls& controls);

    /// Whether it has played for as long as was asked.
    [[nodiscard]] bool is_complete() const noexcept;

    /// Ends the audio and the recording. It returns promptly, whatever the devices do.
    void finish();

    [[nodiscard]] const LiveState& state() const noexcept { return state_; }

private:
    /// What is known of one side since the devices were last opened.
    struct Watch {
        std::int64_t calls = 0;
        std::int64_t xruns = 0;
        int idle_steps = 0;
    };

    void open();
    void close();
    void connect();
    void send_controls(ClockBridge& bridge) const;
    void check_alive(const SideState& side, Watch& watch);
    [[nodiscard]] bool needs_more_buffer(SideState& side, Watch& watch);
    void read_state();

    LiveOptions options_;
    AudioSystem system_;
    LiveState state_;
    LiveChain chain_;
    std::shared_ptr<CallbackState> shared_;
    std::shared_ptr<DuplexStream> duplex_;
    BridgeStats earlier_;  // The counts of bridges that have been replaced.
    Watch in_watch_;
    Watch out_watch_;
    std::int64_t steps_ = 0;        // Since both sides began to run.
    std::deque<std::int64_t> bad_;  // The recent steps in which a device's buffer failed.
};

}  // namespace sincline::host
