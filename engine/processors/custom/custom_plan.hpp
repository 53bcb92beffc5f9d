// A user's own processor, as a plan.
#pragma once

#include <sincline/custom.hpp>

#include "engine/chain/plan.hpp"
#include "engine/processors/custom/clips.hpp"
#include "engine/processors/custom/kernels.hpp"

namespace sincline::detail::custom {

/// Its output is silent, and its functions are not called, before the first frame that hears input.
class CustomPlan final : public Plan {
public:
    /// [control] Throws ConfigError.
    explicit CustomPlan(const CustomSpec& spec);

    [[nodiscard]] const Kind& kind() const noexcept override { return custom_kind; }
    [[nodiscard]] const Timing& timing() const noexcept override { return timing_; }
    [[nodiscard]] int outputs(int inputs) const override;
    [[nodiscard]] const char* unsupported_on(Backend backend) const noexcept override;
    [[nodiscard]] bool kernels_are_optional() const noexcept override { return true; }
    [[nodiscard]] std::span<const Parameter> parameters() const noexcept override {
        return spec_.parameters;
    }
    [[nodiscard]] CheckpointShape checkpoints(int inputs) const noexcept override;
    [[nodiscard]] std::size_t state_bytes(int inputs) const noexcept override {
        return layout(inputs).bytes;
    }
    [[nodiscard]] Frames tail_frames() const noexcept override {
        return std::max(spec_.tail_frames, spec_.history_frames);
    }
    [[nodiscard]] bool keeps_channels_alike() const noexcept override { return false; }
    [[nodiscard]] std::vector<float> settle(std::vector<float> frame) const override;
    [[nodiscard]] const HostMemory& constants() const noexcept override { return constants_; }
    [[nodiscard]] const ClipStage* clip_stage() const noexcept override { return &clip_stage_; }
    void run_on_cpu(const StageIo& io, const StageState& state) const noexcept override;

    /// Its spans are empty: constants() holds their bytes.
    [[nodiscard]] const CustomSpec& spec() const noexcept { return spec_; }

    /// What a state is given to settle on a constant. A stream's first block pays for it.
    [[nodiscard]] Frames idle_settling() const noexcept {
        return std::min(spec_.tail_frames, max_custom_idle_frames);
    }

    /// No live call crosses a multiple of it.
    [[nodiscard]] Frames call_frames() const noexcept { return call_frames_; }

    /// From one instance's state to the next. constants() begins with the initial one.
    [[nodiscard]] std::ptrdiff_t state_stride() const noexcept { return state_stride_; }

    /// For so many channels, with the parameters at their initial values. It lacks its audio,
    /// states and frames. `constants` is the device's copy.
    [[nodiscard]] CustomBlock block(int inputs, const void* constants) const noexcept;

    /// A live stage's memory: the states, and then rows for one call. In bytes from its start.
    struct Layout {
        std::size_t inputs = 0, outputs = 0, parameters = 0, bytes = 0;
        std::ptrdiff_t input_stride = 0;
    };
    [[nodiscard]] Layout layout(int inputs) const noexcept;

private:
    CustomSpec spec_;
    std::ptrdiff_t state_stride_, parameter_bytes_;
    Frames call_frames_;
    Timing timing_;
    HostMemory constants_;  // the initial state, the initial parameters, and the author's
    CustomStage clip_stage_{*this};
};

}  // namespace sincline::detail::custom
