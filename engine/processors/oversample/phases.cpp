#include "engine/processors/oversample/phases.hpp"

#include "engine/core/checks.hpp"
#include "engine/processors/oversample/kernels.hpp"

namespace sincline::detail {
namespace {

struct PhasesStage final : ClipStage {
    PhasesStage(int phases, int channels, bool splitting)
        : ClipStage{{.kind = &phases_kind,
                     .inputs = splitting ? channels : channels * phases,
                     .outputs = splitting ? channels * phases : channels,
                     .pads_floats = true}},
          shape{.factor = phases, .channels = channels, .splits = splitting},
          ratio{splitting ? Ratio{1, phases} : Ratio{phases, 1}} {}

    [[nodiscard]] FrameRange output_reached(FrameRange input) const override {
        return {ratio.floor(input.begin), ratio.ceil(input.end)};
    }
    [[nodiscard]] FrameRange input_heard(FrameRange output) const override {
        return {ratio.inverse().floor(output.begin), ratio.inverse().ceil(output.end)};
    }

    [[nodiscard]] PhasesJob job(Rows in, FrameRange heard, Rows out, FrameRange frames,
                                std::int64_t rows) const noexcept {
        return {in, out, heard, frames, rows, shape.factor, shape.channels, shape.splits};
    }

    PhasesJob shape;
    Ratio ratio;
};

class PhasesPlan final : public Plan {
public:
    PhasesPlan(std::int64_t rate, int factor, int channels, bool splits)
        : clip_stage_{factor, channels, splits},
          timing_{.in_rate = rate * clip_stage_.ratio.down,
                  .out_rate = rate * clip_stage_.ratio.up,
                  .ratio = clip_stage_.ratio,
                  .window = clip_stage_.ratio.down,
                  .lookahead = clip_stage_.ratio.down - 1} {}

    [[nodiscard]] const Kind& kind() const noexcept override { return phases_kind; }
    [[nodiscard]] const Timing& timing() const noexcept override { return timing_; }
    [[nodiscard]] const ClipStage* clip_stage() const noexcept override { return &clip_stage_; }
    [[nodiscard]] bool is_linear() const noexcept override { return true; }
    [[nodiscard]] int outputs(int inputs) const override {
        const StageTraits& traits = clip_stage_.traits();
        return outputs_of_instances(phases_kind.name, inputs, static_cast<int>(traits.inputs),
                                    static_cast<int>(traits.outputs));
    }

    [[nodiscard]] std::vector<float> settle(std::vector<float> frame) const override {
        std::vector<float> settled(outputs(static_cast<int>(frame.size())));
        phases_on_cpu(clip_stage_.job(
            {.data = frame.data(), .row_stride = 1, .frame_stride = 0}, {0, timing_.window},
            {.data = settled.data(), .row_stride = 1}, {0, 1}, std::ssize(settled)));
        return settled;
    }

    void run_on_cpu(const StageIo& io, const StageState& state) const noexcept override {
        phases_on_cpu(live_phases_job(io, state));
    }

private:
    PhasesStage clip_stage_;
    Timing timing_;
};

}  // namespace

std::shared_ptr<const Plan> make_phases_plan(std::int64_t rate, int factor, int channels,
                                             bool splits) {
    return std::make_shared<const PhasesPlan>(rate, factor, channels, splits);
}

PhasesJob live_phases_job(const StageIo& io, const StageState& state) noexcept {
    const auto& stage = static_cast<const PhasesStage&>(*state.now.plan->clip_stage());
    return stage.job(Rows::of(io.history), stage.input_heard(io.output_range), Rows::of(io.output),
                     io.output_range, io.output.channels);
}

PhasesJob phases_job(const StageJob& job) noexcept {
    return static_cast<const PhasesStage&>(*job.stage)
        .job(Rows::of(job.in), job.in.frames, Rows::of(job.out), job.out.frames,
             job.instances * job.stage->traits().outputs);
}

void phases_on_cpu(const PhasesJob& job) noexcept {
    // Beside the amp this costs nothing, as long as no sample takes a division.
    const std::int64_t fast_rows = job.splits ? job.rows / job.factor : job.rows;
    for (std::int64_t row = 0; row < fast_rows; ++row) {
        for (int phase = 0; phase < job.factor; ++phase) {
            const std::int64_t slow_row = job.phase_row(row, phase);
            if (job.splits) {
                for (Frames k = job.frames.begin; k < job.frames.end; ++k)
                    job.out.store(slow_row, k,
                                  job.in.heard(row, k * job.factor + phase, job.heard));
                continue;
            }
            for (Frames k = Ratio{1, job.factor}.ceil(job.frames.begin - phase);
                 k * job.factor + phase < job.frames.end; ++k)
                job.out.store(row, k * job.factor + phase, job.in.heard(slow_row, k, job.heard));
        }
    }
}

std::unique_ptr<BatchKernel> cpu_phases_clips(Runtime&) {
    return cpu_stage_kernel([](const StageJob& job) { phases_on_cpu(phases_job(job)); });
}

}  // namespace sincline::detail
