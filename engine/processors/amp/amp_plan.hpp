// An amp as a stage of a live chain.
#pragma once

#include <sincline/processor.hpp>

#include <memory>
#include <span>

#include "engine/chain/plan.hpp"
#include "engine/processors/amp/clip_stage.hpp"
#include "engine/processors/amp/kernels.hpp"
#include "engine/processors/amp/network.hpp"

namespace sincline::detail::amp {

/// Before the stream's start it gives what silence does, which for most models is an offset.
/// A recurrent model remembers more than any window, so its state is saved in checkpoints.
class AmpPlan final : public Plan {
public:
    /// [control] Throws ConfigError if the model needs a longer window.
    AmpPlan(const AmpModel& model, Frames window);

    /// [control] For a swap. Throws ConfigError if it does not fit.
    [[nodiscard]] std::shared_ptr<const AmpPlan> with(const AmpModel& model) const;

    [[nodiscard]] const Kind& kind() const noexcept override { return amp_kind; }
    [[nodiscard]] const Timing& timing() const noexcept override { return timing_; }
    [[nodiscard]] int outputs(int inputs) const override;
    [[nodiscard]] const char* unsupported_on(Backend backend) const noexcept override {
        return network().unsupported_on(backend);
    }
    [[nodiscard]] const HostMemory& constants() const noexcept override {
        return network().tiled.memory;
    }
    [[nodiscard]] std::size_t state_bytes(int inputs) const noexcept override;
    [[nodiscard]] CheckpointShape checkpoints(int inputs) const noexcept override;
    [[nodiscard]] bool brings_state() const noexcept override { return true; }
    [[nodiscard]] Frames tail_frames() const noexcept override { return warm_up_; }
    [[nodiscard]] bool has_offset() const noexcept override { return true; }
    [[nodiscard]] bool keeps_channels_alike() const noexcept override {
        return network().cpu.outputs() == 1;
    }
    [[nodiscard]] std::vector<float> settle(std::vector<float> frame) const override;
    [[nodiscard]] FrameRange fade_for(Frames swap_start) const noexcept override;
    [[nodiscard]] const ClipStage* clip_stage() const noexcept override { return &clip_stage_; }
    void run_on_cpu(const StageIo& io, const StageState& state) const noexcept override;

    /// [worker] What every back end's kernel is given.
    [[nodiscard]] static Job job(const StageIo& io, const StageState& state) noexcept;

private:
    [[nodiscard]] const Network& network() const noexcept { return *amp_.network; }

    /// [control] As settle(), for one instance.
    [[nodiscard]] std::vector<float> settle_one(std::span<const float> frame) const;

    /// Of a plan of this stage that sounds within `life`.
    [[nodiscard]] static ActiveModel activate(const LoadedPlan& loaded, FrameRange life,
                                              FrameRange output, bool cold) noexcept;

    Amp amp_;
    AmpStage clip_stage_{amp_};
    Timing timing_;
    Frames warm_up_;
    std::size_t state_stride_;
};

}  // namespace sincline::detail::amp
