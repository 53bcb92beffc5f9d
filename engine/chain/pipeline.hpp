// One stream's state for a chain on one device. It turns "compute up to here" into jobs.
// The worker, the rescue and the plain Resampler all run through it.
#pragma once

#include <memory>
#include <vector>

#include "engine/chain/chain.hpp"
#include "engine/chain/plan_set.hpp"
#include "engine/device/device.hpp"

namespace sincline::detail {

/// The host's two ends of a pipeline.
class HostRings {
public:
    /// [control] With room to compute `span` output frames at once, from cold.
    HostRings(const Chain& chain, int channels, Frames span);

    [[nodiscard]] const Ring& input() const noexcept { return input_; }
    [[nodiscard]] const Ring& output() const noexcept { return output_; }
    [[nodiscard]] const TickRing& ticks() const noexcept { return ticks_; }
    [[nodiscard]] const HostMemory& memory() const noexcept { return memory_; }
    [[nodiscard]] Frames span() const noexcept { return span_; }

    /// [audio] The past becomes silence.
    void clear_input() const noexcept { silence(input_, {0, input_.capacity()}); }

private:
    HostMemory memory_;
    Ring input_;
    Ring output_;
    TickRing ticks_;
    Frames span_;
};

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
    /// from the input ring, which must hold everything from chain.input_begin(output) on.
    /// With a variable ratio, this and advance() need the rings' ticks to be there already.
    void restart(Frames output, Frames silence = long_ago) noexcept;

    /// As if the last step had ended here. The output is then wrong, but its cost is right.
    void pretend_warm(Frames output) noexcept;

    /// For the steps that follow. Whoever calls it keeps the plan set alive through them.
    void use(PlanSetInUse plan_set) noexcept;

    /// Sets up a step from where the last one ended. It may cover at most rings.span() frames.
    void advance(Frames output_end) noexcept;

    /// Adds that step's job for one stage, if the chain is that long.
    void enqueue(std::size_t stage, Queue& queue);

    /// One whole step. Returns null, or why the device failed.
    const char* run(Frames output_end, Queue& queue);

    /// The end of the last step.
    [[nodiscard]] Frames position() const noexcept { return stages_.back().io.output_range.end; }
    [[nodiscard]] std::size_t stages() const noexcept { return stages_.size(); }

private:
    struct Stage {
        StageIo io;
        DeviceMemory history;
        DeviceMemory constants;
        DeviceMemory memory;
        StageState state;
    };

    [[nodiscard]] Frames input_end(std::size_t stage, Frames output_end) const noexcept;

    Chain chain_;
    TickRing ticks_;  // as the host sees them
    std::shared_ptr<Device> device_;
    DeviceMemory mapping_;
    std::vector<Stage> stages_;
    Feed feed_;
    PipelineRole role_;
};

}  // namespace sincline::detail
