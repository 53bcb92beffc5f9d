// What the scheduler needs to know of a processor. A plan is immutable, and knows no threads.
#pragma once

#include <sincline/audio_view.hpp>
#include <sincline/parameter.hpp>
#include <sincline/resample_spec.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/core/ratio.hpp"
#include "engine/device/device.hpp"
#include "engine/device/stage_io.hpp"
#include "engine/device/stage_state.hpp"

namespace sincline::detail {

class ClipStage;

/// Output k lies at input time t = k * in_rate / out_rate. It depends on the `window` input
/// frames that end with floor(t) + lookahead, on its parameters over as many frames up to k, and at
/// most on a checkpoint within it. So any range of output can be computed on its own, on any
/// device.
///
/// With a variable ratio, t comes from a RatioRamp instead, and `ratio` is only where that starts.
struct Timing {
    std::int64_t in_rate = 1;
    std::int64_t out_rate = 1;
    Ratio ratio;
    Frames window = 1;
    Frames lookahead = 0;
    /// It reads nothing before StageState::silence, so a long window costs nothing at the start.
    bool skips_silence = false;
    /// Even where it skips silence, it reads its parameters so far back. The window covers that.
    Frames parameter_history = 0;
    std::optional<RatioRange> variable{};
    /// They enclose every ratio that it may take, and are for sizing buffers.
    Ratio least = ratio;
    Ratio most = ratio;

    /// The end of the output that input up to `input_end` allows.
    [[nodiscard]] Frames output_end(Frames input_end) const noexcept {
        return ratio.up == ratio.down ? input_end - lookahead : ratio.ceil(input_end - lookahead);
    }

    /// The end of the input that is needed by an output that lies in this frame.
    [[nodiscard]] Frames window_end(Frames frame) const noexcept { return frame + lookahead + 1; }

    /// The end of the input that output up to `output_end` needs.
    [[nodiscard]] Frames input_end(Frames output_end) const noexcept {
        return window_end(ratio.up == ratio.down ? output_end - 1
                                                 : ratio.inverse().floor(output_end - 1));
    }

    /// Of the input from `begin` on, where that which it reads begins.
    [[nodiscard]] Frames heard_from(Frames begin, Frames silence) const noexcept {
        return skips_silence ? std::max(begin, silence) : begin;
    }

    /// The first input that an output needs.
    [[nodiscard]] Frames input_begin(Frames output) const noexcept {
        return input_end(output + 1) - window;
    }
};

/// 20 ms: too slow to click, and quick enough to feel at once.
[[nodiscard]] constexpr FrameRange crossfade(Frames begin, std::int64_t rate) noexcept {
    return {begin, begin + std::max<Frames>(rate / 50, 1)};
}

/// A state that never ends is saved at each multiple of `interval`, a power of two that the plan's
/// window must cover.
struct CheckpointShape {
    Frames interval = 0;  ///< 0 if there is no such state.
    std::size_t bytes = 0;
};

class Plan {
public:
    Plan() = default;
    Plan(const Plan&) = delete;
    Plan& operator=(const Plan&) = delete;
    virtual ~Plan() = default;

    [[nodiscard]] virtual const Kind& kind() const noexcept = 0;
    [[nodiscard]] virtual const Timing& timing() const noexcept = 0;

    /// The type that it computes in, and keeps its history in.
    [[nodiscard]] virtual SampleType type() const noexcept { return SampleType::float32; }

    /// It changes nothing, so a chain leaves it out.
    [[nodiscard]] virtual bool is_identity() const noexcept { return false; }

    /// [control] The channels that it makes of so many. Throws ConfigError if it cannot take them.
    [[nodiscard]] virtual int outputs(int inputs) const = 0;

    /// Why that back end's kernel cannot run it, in static storage, or null if it can.
    [[nodiscard]] virtual const char* unsupported_on(Backend) const noexcept { return nullptr; }

    /// Where a GPU cannot run it, it goes to the CPU even if that GPU was asked for by name.
    [[nodiscard]] virtual bool kernels_are_optional() const noexcept { return false; }

    /// Only a plan with equal rates may have any. Their values come in StageState::parameters.
    [[nodiscard]] virtual std::span<const Parameter> parameters() const noexcept { return {}; }

    /// [any] A parameter's value in the unit that its kernels take, and that it glides in.
    [[nodiscard]] virtual float kernel_value(int /*parameter*/, float value) const noexcept {
        return value;
    }

    /// For so many channels, which do not change the interval. Its kernels save and resume through
    /// LoadedPlan::checkpoints.
    [[nodiscard]] virtual CheckpointShape checkpoints(int /*inputs*/) const noexcept { return {}; }
    [[nodiscard]] Frames checkpoint_interval() const noexcept { return checkpoints(0).interval; }

    /// Of LoadedPlan::memory for so many channels. It is only a cache of what the history and the
    /// checkpoints hold.
    [[nodiscard]] virtual std::size_t state_bytes(int /*inputs*/) const noexcept { return 0; }

    /// Swapped in, it has memory of its own. Otherwise it shares that of the stage's first plan.
    [[nodiscard]] virtual bool brings_state() const noexcept { return false; }

    /// The output frames after which its cost repeats, if some cost more than others.
    [[nodiscard]] virtual Frames cycle_frames() const noexcept { return 0; }

    /// How long an input goes on sounding after its own time. A resampler's ring does not count.
    [[nodiscard]] virtual Frames tail_frames() const noexcept { return 0; }

    /// Silence may come out of it as a constant. If so, it takes StageState::offset off its output.
    [[nodiscard]] virtual bool has_offset() const noexcept { return false; }

    /// It is linear and does not vary in time, so an offset can be added after it instead.
    [[nodiscard]] virtual bool is_linear() const noexcept { return false; }

    /// Channels that go in the same come out the same.
    [[nodiscard]] virtual bool keeps_channels_alike() const noexcept { return true; }

    /// [control] The frame that it settles on, when it is given this one for ever. A side's
    /// channels follow the others.
    [[nodiscard]] virtual std::vector<float> settle(std::vector<float> frame) const {
        return frame;
    }

    /// The output over which it takes over, if it is swapped in.
    [[nodiscard]] virtual FrameRange fade_for(Frames swap_start) const noexcept {
        return {swap_start, swap_start};
    }

    /// How it runs in a BatchChain, or null if it cannot. It lives as long as the plan.
    [[nodiscard]] virtual const ClipStage* clip_stage() const noexcept { return nullptr; }

    /// [control] Taps or weights, which each device keeps one copy of.
    [[nodiscard]] virtual const HostMemory& constants() const { return no_constants_; }

    /// [control] That copy.
    [[nodiscard]] DeviceMemory constants_on(Device& device) const {
        return device.load(kind(), type(), constants());
    }

    /// [audio] Computes io.output_range, from a history that holds all that it needs. This one
    /// function is the CPU back end, the rescue and the fallback from a failed GPU.
    virtual void run_on_cpu(const StageIo& io, const StageState& state) const noexcept = 0;

private:
    HostMemory no_constants_;
};

}  // namespace sincline::detail
