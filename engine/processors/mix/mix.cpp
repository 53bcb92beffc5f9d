// A mix as a plan, and as a stage of clips.
#include <sincline/processor.hpp>

#include <algorithm>
#include <string>
#include <utility>

#include "engine/chain/plan.hpp"
#include "engine/core/checks.hpp"
#include "engine/processors/mix/kernels.hpp"

namespace sincline::detail {
namespace {

constexpr float largest_entry = 1e6F;  // 120 dB, as for a gain

std::string entry_name(std::size_t output, std::size_t input) {
    return "out" + std::to_string(output) + "_in" + std::to_string(input);
}

struct MixStage final : ClipStage {
    MixStage(std::vector<float> matrix, std::int64_t outputs)
        : ClipStage{
              {.kind = &mix_kind, .inputs = std::ssize(matrix) / outputs, .outputs = outputs}},
          entries{std::move(matrix)} {}

    [[nodiscard]] MixJob job(Rows in, Rows out, FrameRange frames,
                             std::int64_t rows) const noexcept {
        return {.in = in,
                .out = out,
                .frames = frames,
                .rows = rows,
                .inputs = static_cast<int>(traits().inputs),
                .outputs = static_cast<int>(traits().outputs),
                .matrix = MixJob::steady(entries.data())};
    }

    std::vector<float> entries;
};

class MixPlan final : public Plan {
public:
    MixPlan(std::int64_t rate, std::vector<float> matrix, std::int64_t outputs)
        : timing_{.in_rate = rate, .out_rate = rate, .ratio = {}},
          clip_stage_{std::move(matrix), outputs} {
        const std::vector<float>& entries = clip_stage_.entries;
        if (entries.size() > max_parameters) {
            constants_ = HostMemory{entries.size() * sizeof(float)};
            std::ranges::copy(entries, constants_.as<float>());
            return;
        }
        const std::size_t inputs = clip_stage_.traits().inputs;
        parameters_.reserve(entries.size());
        for (std::size_t i = 0; i < entries.size(); ++i) {
            parameters_.push_back(
                {entry_name(i / inputs, i % inputs), entries[i], -largest_entry, largest_entry});
        }
    }

    [[nodiscard]] const Kind& kind() const noexcept override { return mix_kind; }
    [[nodiscard]] const Timing& timing() const noexcept override { return timing_; }
    [[nodiscard]] const ClipStage* clip_stage() const noexcept override { return &clip_stage_; }
    [[nodiscard]] const HostMemory& constants() const override { return constants_; }
    [[nodiscard]] bool keeps_channels_alike() const noexcept override { return false; }
    [[nodiscard]] std::span<const Parameter> parameters() const noexcept override {
        return parameters_;
    }

    [[nodiscard]] int outputs(int inputs) const override {
        const MixJob shape = clip_stage_.job({}, {}, {}, 0);
        return outputs_of_instances(mix_kind.name, inputs, shape.inputs, shape.outputs);
    }

    [[nodiscard]] std::vector<float> settle(std::vector<float> frame) const override {
        std::vector<float> mixed(outputs(static_cast<int>(frame.size())));
        MixJob job =
            clip_stage_.job({.data = frame.data(), .row_stride = 1},
                            {.data = mixed.data(), .row_stride = 1}, {0, 1}, std::ssize(mixed));
        job.live = true;
        mix_on_cpu(job);
        return mixed;
    }

    void run_on_cpu(const StageIo& io, const StageState& state) const noexcept override {
        MixJob job = live_mix_job(io, state);
        if (state.steady != nullptr) job.matrix = MixJob::steady(state.steady);
        mix_on_cpu(job);
    }

private:
    Timing timing_;
    MixStage clip_stage_;
    std::vector<Parameter> parameters_;
    HostMemory constants_;  // only if there are no parameters
};

}  // namespace

MixJob live_mix_job(const StageIo& io, const StageState& state) noexcept {
    MixJob job =
        static_cast<const MixStage&>(*state.now.plan->clip_stage())
            .job(Rows::of(io.history), Rows::of(io.output), io.output_range, io.output.channels);
    job.matrix = state.parameters.channels > 0
                     ? Rows::of(state.parameters)
                     : MixJob::steady(static_cast<const float*>(state.now.constants));
    job.live = true;
    return job;
}

MixJob mix_job(const StageJob& job) noexcept {
    return static_cast<const MixStage&>(*job.stage)
        .job(Rows::of(job.in), Rows::of(job.out), job.out.frames,
             job.instances * job.stage->traits().outputs);
}

}  // namespace sincline::detail

sincline::Processor sincline::Processor::mix(std::int64_t rate,
                                             const std::vector<std::vector<float>>& matrix) {
    using namespace detail;
    require_range("the rate in Hz", rate, 1, max_rate);
    require_range("a mix's rows", std::ssize(matrix), 1, max_mix_channels);
    require_range("a mix's columns", std::ssize(matrix.front()), 1, max_mix_channels);
    std::vector<float> entries;
    for (std::size_t output = 0; output < matrix.size(); ++output) {
        const std::vector<float>& row = matrix[output];
        if (row.size() != matrix.front().size()) {
            throw ConfigError{"row " + std::to_string(output) + " of a mix has " +
                              std::to_string(row.size()) + " entries, but the first has " +
                              std::to_string(matrix.front().size())};
        }
        for (std::size_t input = 0; input < row.size(); ++input) {
            require_within("a mix's " + entry_name(output, input), row[input], -largest_entry,
                           largest_entry);
        }
        entries.insert(entries.end(), row.begin(), row.end());
    }
    return Processor{std::make_shared<const MixPlan>(rate, std::move(entries), std::ssize(matrix))};
}
