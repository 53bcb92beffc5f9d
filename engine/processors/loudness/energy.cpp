#include "engine/processors/loudness/energy.hpp"

#include "engine/chain/graph.hpp"
#include "engine/core/access.hpp"
#include "engine/processors/loudness/kernels.hpp"

namespace sincline::detail {
namespace {

struct EnergyStage final : ClipStage {
    EnergyStage(std::int64_t in_rate, Frames frames)
        : ClipStage{{.kind = &energy_kind, .pads_floats = true}},
          rate{in_rate},
          counted{0, frames} {}

    [[nodiscard]] FrameRange output_reached(FrameRange input) const override {
        const Ratio to_hops{hops_per_second, rate};
        return {to_hops.floor(input.begin), to_hops.ceil(input.end)};
    }
    [[nodiscard]] FrameRange input_heard(FrameRange output) const override {
        const Frames hops = Ratio{hops_per_second, rate}.ceil(counted.end);
        return nearest({hop_begin(std::min(output.begin, hops), rate),
                        hop_begin(std::min(output.end, hops), rate)},
                       counted);
    }

    std::int64_t rate;
    FrameRange counted;
};

class EnergyPlan final : public Plan {
public:
    EnergyPlan(std::int64_t rate, Frames frames)
        : timing_{.in_rate = rate, .out_rate = rate, .ratio = {}}, clip_stage_{rate, frames} {}

    [[nodiscard]] const ClipStage* clip_stage() const noexcept override { return &clip_stage_; }
    [[nodiscard]] const Kind& kind() const noexcept override { return energy_kind; }
    [[nodiscard]] const Timing& timing() const noexcept override { return timing_; }
    [[nodiscard]] int outputs(int inputs) const override { return inputs; }
    void run_on_cpu(const StageIo&, const StageState&) const noexcept override {}

private:
    Timing timing_;
    EnergyStage clip_stage_;
};

}  // namespace

Processor hop_energies(std::int64_t rate, Frames frames) {
    return Access::processor(
        {{{std::make_shared<const EnergyPlan>(rate, std::max<Frames>(frames, 1))}}, {}});
}

EnergyJob energy_job(const StageJob& job) noexcept {
    const auto& stage = static_cast<const EnergyStage&>(*job.stage);
    return {.in = Rows::of(job.in),
            .out = Rows::of(job.out),
            .heard = overlap_of(job.in.frames, stage.counted),
            .hops = job.out.frames,
            .rows = job.instances,
            .rate = stage.rate};
}

}  // namespace sincline::detail
