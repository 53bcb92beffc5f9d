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
[[nodiscard]] Guarantee find_guarantee(const Chain& chain, const Device& device,
                                       const EngineConfig& config);

/// The output of a usual block.
[[nodiscard]] Frames block_output(const Chain& chain, const EngineConfig& config) noexcept;

class Scheduler {
public:
    /// [control] `chain` and `report` must outlive this.
    Scheduler(const Chain& chain, const std::shared_ptr<Device>& device, const EngineConfig& config,
              Guarantee guarantee, Report& report);

    // The rest is [audio].

    /// One block of at most block_frames, from the start of views that are long enough for it.
    Progress process(Frames frames, ConstAudioView in, AudioView out, bool offline,
                     Submit submit) noexcept;

    void submit() noexcept;
    void seek(Frames position) noexcept;

    [[nodiscard]] Pacer& pacer() noexcept { return pacer_; }
    [[nodiscard]] Guarantee guarantee() const noexcept { return guarantee_; }

private:
    void leave_failed_device(bool offline) noexcept;
    void wait_for_worker(const Block& block, FrameRange range) noexcept;
    void compute(FrameRange range, AudioView out) noexcept;
    void deliver(FrameRange range, AudioView out, bool offline) noexcept;

    Report& report_;
    Guarantee guarantee_;
    Seconds budget_;     // for each frame on the side that sets the pace
    HostRings history_;  // the truth: the worker's state is a cache of it
    Pacer pacer_;
    Pipeline rescue_;
    std::unique_ptr<Queue> rescue_queue_;
    Fader fader_;
    std::unique_ptr<Link> primary_;  // none if all work is done in process()
    std::unique_ptr<Link> standby_;  // on the CPU's worker, in case a GPU fails
    Link* link_ = nullptr;
};

}  // namespace sincline::detail
