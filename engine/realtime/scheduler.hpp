// Decides where each chunk's output comes from: the worker, a rescue, or a fade.
#pragma once

#include <sincline/engine.hpp>

#include <atomic>
#include <memory>

#include "engine/chain/pipeline.hpp"
#include "engine/realtime/fader.hpp"
#include "engine/realtime/link.hpp"

namespace sincline::detail {

/// Written by the audio thread, and read by any.
struct Report {
    Counter on_time;
    Counter rescued;
    Counter lost;
    Counter bad_samples;
    RoundTripLog round_trips;
    std::atomic<Backend> backend{Backend::cpu};
    std::atomic<const char*> device_failure{nullptr};
};

// Here `chain` has at least one stage.

/// [control] Throws ConfigError if a scheduler's rings would not fit this machine together.
void require_room(const Chain& chain, const EngineConfig& config);

/// [control] Times a rescue.
[[nodiscard]] Guarantee find_guarantee(const Chain& chain, const EngineConfig& config);

class Scheduler {
public:
    /// [control] `chain` and `report` must outlive this.
    Scheduler(const Chain& chain, const std::shared_ptr<Device>& device, const EngineConfig& config,
              Guarantee guarantee, Report& report);

    /// [audio] Takes at most block_frames, from stream position `input`, and fills `out`.
    void process(Frames input, ConstAudioView in, AudioView out, bool offline) noexcept;

    /// [audio]
    void reset() noexcept;

    [[nodiscard]] Frames latency() const noexcept { return latency_; }
    [[nodiscard]] Guarantee guarantee() const noexcept { return guarantee_; }

private:
    void leave_failed_device(bool offline) noexcept;
    void wait_for_worker(Frames input_end, FrameRange range) noexcept;
    void deliver(FrameRange range, AudioView out, bool offline) noexcept;

    const Chain& chain_;
    Report& report_;
    Frames latency_;
    Frames first_sound_;  // output before it depends on no input
    Guarantee guarantee_;
    Seconds budget_;     // for each frame of input
    HostRings history_;  // the truth: the worker's state is a cache of it
    Pipeline rescue_;
    std::unique_ptr<Queue> rescue_queue_;
    Fader fader_;
    Link primary_;
    std::unique_ptr<Link> standby_;  // on the CPU's worker, in case a GPU fails
    Link* link_ = &primary_;
};

}  // namespace sincline::detail
