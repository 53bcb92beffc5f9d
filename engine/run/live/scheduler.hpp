// Decides where each chunk's output comes from: the worker, a rescue, or a fade.
#pragma once

#include <sincline/engine.hpp>

#include <atomic>
#include <memory>

#include "engine/chain/pipeline.hpp"
#include "engine/run/live/automation.hpp"
#include "engine/run/live/fader.hpp"
#include "engine/run/live/late_policy.hpp"
#include "engine/run/live/worker_client.hpp"

namespace sincline::detail {

/// Written by the audio thread, and read by any.
struct Report {
    Counter on_time;
    Counter rescued;
    Counter lost;
    Counter contended;
    Counter bad_samples;
    RoundTripLog round_trips;
    std::atomic<Backend> backend{Backend::cpu};
    std::atomic<const char*> device_failure{nullptr};
    std::atomic<const char*> cpu_only{nullptr};  // by a control thread
};

class Scheduler {
public:
    /// [control] `chain`, which has at least one stage, and `report` must outlive this.
    Scheduler(const Chain& chain, const std::shared_ptr<Device>& device, const EngineConfig& config,
              LatePolicy policy, Report& report);

    /// [control] Replaces a stage's plan with one that has the same timing. Throws BackendError
    /// if the device that was asked for cannot run it.
    void replace(std::size_t stage, std::shared_ptr<const Plan> plan);

    /// [any]
    [[nodiscard]] Status set_parameter(const ParameterChange& change) noexcept {
        return automation_ ? automation_->set(change) : Status::bad_parameter;
    }

    /// [any]
    [[nodiscard]] bool swapping() const noexcept { return swaps_->busy(); }

    [[nodiscard]] Frames tail_frames() const noexcept {
        return pacer_.most_held() + swaps_->tail_frames();
    }

    // The rest is [audio].

    /// One block of at most block_frames, from the start of views that are long enough for it.
    Progress process(Frames frames, ConstAudioView in, AudioView out, bool offline,
                     Submit submit) noexcept;

    /// One block of silence, which gives no more than `out` holds.
    Progress drain(AudioView out, bool offline) noexcept;

    void submit() noexcept;
    void seek(Frames position, bool offline) noexcept;

    [[nodiscard]] Pacer& pacer() noexcept { return pacer_; }
    [[nodiscard]] Guarantee guarantee() const noexcept {
        return policy_ == LatePolicy::fade ? Guarantee::fade : Guarantee::exact;
    }

private:
    [[nodiscard]] Frames first_wanted(const BlockRanges& block) const noexcept;
    void prepare(BlockRanges& block) noexcept;
    Progress finish(const BlockRanges& block, AudioView out, bool offline, Submit submit) noexcept;
    void send(const BlockRanges& block, Frames wanted, bool offline, Submit submit) noexcept;
    void prepare_output(const BlockRanges& block, FrameRange range, bool offline,
                        Submit submit) noexcept;
    void leave_unfit_device(bool offline) noexcept;
    void wait_for_worker(const BlockRanges& block, FrameRange range) noexcept;
    void compute(FrameRange range) noexcept;
    void accept_from_worker(FrameRange range) noexcept;
    /// As deliver() and add_offset(), if the chunk is on time and nothing fades.
    [[nodiscard]] bool deliver_in_one_pass(FrameRange range, const AudioView& out) noexcept;
    Status deliver(FrameRange range, AudioView out, bool offline) noexcept;

    const Chain& chain_;
    Report& report_;
    std::shared_ptr<Device> device_;
    bool automatic_;
    LatePolicy policy_;
    bool catches_up_;  // a start from the history fits the budget
    Frames block_frames_;
    std::shared_ptr<Swaps> swaps_;
    Frames computed_ = 0;  // the end of the output that has been asked for
    Seconds budget_;       // for each frame on the side that sets the pace
    HostRings history_;    // the truth: the worker's state is a cache of it
    Pacer pacer_;
    std::unique_ptr<Automation> automation_;  // none if the chain has no parameters
    Pipeline rescue_;
    std::unique_ptr<Queue> rescue_queue_;
    Fader fader_;
    std::unique_ptr<WorkerClient> primary_;  // none if all work is done in process()
    std::unique_ptr<WorkerClient> standby_;  // on the CPU's worker, in case a GPU fails
    WorkerClient* client_ = nullptr;
};

}  // namespace sincline::detail
