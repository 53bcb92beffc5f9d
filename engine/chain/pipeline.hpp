// One stream's state for a chain on one device. It turns "compute up to here" into jobs.
// The worker, the rescue and the plain Resampler all run through it.
#pragma once

#include <memory>
#include <vector>

#include "engine/chain/chain.hpp"
#include "engine/chain/checkpoints.hpp"
#include "engine/chain/host_rings.hpp"
#include "engine/chain/plan_set.hpp"
#include "engine/device/device.hpp"

namespace sincline::detail {

class Pipeline {
public:
    enum class Feed : std::uint8_t {
        direct,  ///< Kernels use the input ring as their history. For the thread that writes it.
        staged,  ///< Kernels copy each input frame once, into a history of their own.
    };

    /// [control] `rings` must outlive it.
    Pipeline(Chain chain, std::shared_ptr<Device> device, const HostRings& rings, Feed feed);

    // The rest is [worker], and [audio] on the CPU.

    /// Forgets the device's state. The next step begins at this output, and rebuilds the state
    /// from the input ring, which must hold everything from chain.input_begin(output) on,
    /// and from the checkpoints.
    /// With a variable ratio, this and advance() need the rings' ticks to be there already.
    void restart(Frames output, StreamStart start = {}) noexcept;

    /// As if the last step had ended here. The output is then wrong, but its cost is right.
    /// Clear the checkpoints too.
    void pretend_warm(Frames output) noexcept;

    /// After restart(), and to the same end: as if each stage had the checkpoint that it needs.
    void pretend_checkpoints() noexcept;

    /// For the steps that follow. Whoever calls it keeps the plan set alive through them.
    void use(PlanSetInUse plan_set) noexcept;

    /// Sets up a step from where the last one ended. It may cover at most rings.span() frames.
    void advance(Frames output_end) noexcept;

    /// Adds that step's job for one stage, if the chain is that long.
    void enqueue(std::size_t stage, Queue& queue);

    /// Among hundreds of streams, each is cold by its next stage. Call the first some streams ahead
    /// of enqueue(), and the second, which reads what that fetched, about half as far.
    void prefetch_stage(std::size_t stage) const noexcept;
    void prefetch_state(std::size_t stage) const noexcept;

    /// One whole step. Returns null, or why the device failed.
    const char* run(Frames output_end, Queue& queue);

    /// [any] Whether any plan that it runs with this set has checkpoints.
    [[nodiscard]] bool has_checkpoints(const PlanSet* set) const noexcept {
        return has_checkpoints_ || (set != nullptr && set->has_checkpoints);
    }

    /// [any] Those of a stage's plan, and of the one that takes over from it. Either may be null.
    [[nodiscard]] std::array<Checkpoints*, 2> checkpoints(std::size_t stage,
                                                          const PlanSet* set) const noexcept;

    /// For a new stream, or one that this pipeline is to take up afresh.
    void clear_checkpoints(const PlanSet* set) const noexcept;

    /// [any] The outputs of a stage that its checkpoints must cover.
    [[nodiscard]] Frames checkpoint_frames(std::size_t stage) const noexcept {
        return stages_[stage].io.output.capacity();
    }

    /// Why one of its own jobs has failed, or null.
    [[nodiscard]] const char* failure() const noexcept { return *failure_; }

    /// The end of the last step.
    [[nodiscard]] Frames position() const noexcept { return stages_.back().io.output_range.end; }
    [[nodiscard]] std::size_t stages() const noexcept { return stages_.size(); }

private:
    struct Stage {
        const Kind* kind = nullptr;
        StageIo io;
        DeviceMemory constants;
        DeviceMemory memory;
        std::unique_ptr<Checkpoints> checkpoints;
        StageState state;
        std::vector<float> values;  ///< For StageState::steady, as of `steady_from`.
        Frames steady_from = long_ago;
    };

    /// Its state then starts afresh at this output, with no time to settle.
    void start_state_at(std::size_t stage, Frames output) noexcept;
    void find_steady_values(std::size_t index) noexcept;
    [[nodiscard]] Frames input_end(std::size_t stage, Frames output_end) const noexcept;

    Chain chain_;
    const HostRings& rings_;
    TickRing ticks_;  // as the host sees them
    std::shared_ptr<Device> device_;
    DeviceMemory mapping_;
    std::vector<DeviceMemory> histories_;
    std::vector<Stage> stages_;
    std::unique_ptr<const char*> failure_ = std::make_unique<const char*>();
    bool has_checkpoints_ = false;
    Feed feed_;
    PipelineRole role_;
};

}  // namespace sincline::detail
