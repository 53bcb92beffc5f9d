// What filters and dynamics share: their timing, checkpoints and jobs, live and in clips.
#pragma once

#include <span>
#include <vector>

#include "engine/chain/checkpoints.hpp"
#include "engine/chain/plan.hpp"
#include "engine/processors/stateful/job.hpp"
#include "engine/run/clips/clip_stage.hpp"

namespace sincline::detail {

struct StatefulShape {
    const Kind* kind = nullptr;
    std::int64_t rate = 1;
    int inputs = 1, outputs = 1;  ///< Of an instance.
    Frames history = 1;           ///< It reads so far before a frame. At least 1.
    Frames lookahead = 0;
    Frames tail = 0;
    std::size_t state_bytes = 0;  ///< Of an instance: a multiple of 8.
    std::size_t clip_bytes = 0;   ///< In a clip, so many more follow it, for a GPU's scan.
    Frames interval = 256;        ///< Of the checkpoints.
    bool sounds_on = false;       ///< As in StageTraits.
};

class StatefulPlan : public Plan {
public:
    /// [control] Throws a ConfigError that names a parameter whose initial value is out of range.
    StatefulPlan(const StatefulShape& shape, std::vector<Parameter> parameters);

    [[nodiscard]] const StatefulShape& shape() const noexcept { return shape_; }
    [[nodiscard]] const Kind& kind() const noexcept final { return *shape_.kind; }
    [[nodiscard]] const Timing& timing() const noexcept final { return timing_; }
    [[nodiscard]] int outputs(int inputs) const final;
    [[nodiscard]] std::span<const Parameter> parameters() const noexcept final {
        return parameters_;
    }
    [[nodiscard]] CheckpointShape checkpoints(int inputs) const noexcept final {
        return {shape_.interval, state_bytes(inputs)};
    }
    [[nodiscard]] std::size_t state_bytes(int inputs) const noexcept final {
        return inputs / shape_.inputs * shape_.state_bytes;
    }
    [[nodiscard]] Frames tail_frames() const noexcept final { return shape_.tail; }
    [[nodiscard]] std::vector<float> settle(std::vector<float> frame) const final;
    [[nodiscard]] const ClipStage* clip_stage() const noexcept final { return &clip_stage_; }
    void run_on_cpu(const StageIo& io, const StageState& state) const noexcept final {
        compute(job(io, state));
    }

    /// [audio] On the CPU.
    virtual void compute(const StatefulJob& job) const noexcept = 0;

    /// [worker] Where a step takes up its state.
    [[nodiscard]] static Checkpoints::Start start_of(FrameRange output,
                                                     const StageState& state) noexcept {
        if (!state.cold || output.size() == 0)
            return {output.begin, static_cast<const std::byte*>(state.now.memory)};
        const Checkpoints::Start start =
            state.now.checkpoints->start_for(output.begin, state.first);
        if (start.state != nullptr) return start;
        return {state.fresh_start(start.frame, state.now.plan->timing().lookahead)};
    }

    /// [worker] Call it once for a step, as it counts that step's checkpoints as saved.
    [[nodiscard]] static StatefulJob job(const StageIo& io, const StageState& state) noexcept;
    [[nodiscard]] static StatefulJob job(const StageJob& job) noexcept;
    [[nodiscard]] static const StatefulPlan& of(const StageJob& job) noexcept {
        return static_cast<const Clips&>(*job.stage).plan;
    }

private:
    struct Clips final : ClipStage {
        explicit Clips(const StatefulPlan& owner);

        const StatefulPlan& plan;
    };

    void write_initial_values(StatefulJob& job) const noexcept;

    StatefulShape shape_;
    Timing timing_;
    std::vector<Parameter> parameters_;
    Clips clip_stage_{*this};
};

/// The CPU's row for any such kind.
[[nodiscard]] std::unique_ptr<BatchKernel> cpu_stateful_clips(Runtime& runtime);

}  // namespace sincline::detail
