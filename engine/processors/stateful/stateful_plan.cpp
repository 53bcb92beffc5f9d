#include "engine/processors/stateful/stateful_plan.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/checks.hpp"

namespace sincline::detail {

StatefulPlan::StatefulPlan(const StatefulShape& shape, std::vector<Parameter> parameters)
    : shape_{shape},
      timing_{.in_rate = shape.rate,
              .out_rate = shape.rate,
              .ratio = {},
              .window = shape.interval + shape.history + shape.lookahead,
              .lookahead = shape.lookahead,
              .skips_silence = true,
              .parameter_history = shape.interval + shape.history - 1},
      parameters_{std::move(parameters)} {
    for (const Parameter& each : parameters_)
        require_within(each.name, each.initial, each.least, each.most);
}

StatefulPlan::Clips::Clips(const StatefulPlan& owner)
    : ClipStage{{.kind = owner.shape_.kind,
                 .inputs = owner.shape_.inputs,
                 .outputs = owner.shape_.outputs,
                 .window = owner.shape_.history + 1 + owner.shape_.lookahead,
                 .lookahead = owner.shape_.lookahead,
                 .tail = owner.shape_.tail,
                 .sounds_on = owner.shape_.sounds_on,
                 .state_bytes = owner.shape_.state_bytes + owner.shape_.clip_bytes,
                 .starts_itself = true,
                 .scans = owner.shape_.clip_bytes > 0,
                 .cost = 4 * owner.shape_.inputs,
                 .pads_floats = true}},
      plan{owner} {}

int StatefulPlan::outputs(int inputs) const {
    return outputs_of_instances(kind().name, inputs, shape_.inputs, shape_.outputs);
}

void StatefulPlan::write_initial_values(StatefulJob& job) const noexcept {
    for (int p = 0; p < std::ssize(parameters_); ++p)
        job.values[p] = kernel_value(p, parameters_[p].initial);
}

std::vector<float> StatefulPlan::settle(std::vector<float> frame) const {
    const Frames window = shape_.history + 1 + shape_.lookahead;
    std::vector<float> rows, settled(outputs(static_cast<int>(frame.size())));
    for (const float sample : frame) rows.insert(rows.end(), window, sample);
    StatefulJob one{.in = {.data = rows.data(), .row_stride = window, .origin = -shape_.history},
                    .heard = {-shape_.history, shape_.lookahead + 1},
                    .out = {.data = settled.data(), .row_stride = 1},
                    .output = {0, 1},
                    .instances = std::ssize(frame) / shape_.inputs,
                    .live = true};
    write_initial_values(one);
    compute(one);
    return settled;
}

StatefulJob StatefulPlan::job(const StageIo& io, const StageState& state) noexcept {
    const auto& plan = static_cast<const StatefulPlan&>(*state.now.plan);
    const FrameRange output = io.output_range;
    const Checkpoints::Start start = start_of(output, state);
    const auto value = [&](std::size_t p) {
        return state.steady != nullptr && p < plan.parameters_.size() ? state.steady[p] : 0;
    };
    Rows parameters = Rows::of(state.parameters);
    if (state.steady != nullptr) parameters.data = nullptr;
    // With any member left out, GCC first clears the whole, which takes longer than all the rest.
    return {.in = Rows::of(io.history),
            .heard = {state.silence, output.end + plan.shape_.lookahead},
            .out = Rows::of(io.output),
            .begin = start.frame,
            .output = output,
            .instances = io.history.channels / plan.shape_.inputs,
            .from = start.state,
            .to = static_cast<std::byte*>(state.now.memory),
            .state_stride = static_cast<std::ptrdiff_t>(plan.shape_.state_bytes),
            .checkpoints = state.now.checkpoints->save_all(output),
            .parameters = parameters,
            .values = {value(0), value(1), value(2), value(3), value(4), value(5)},
            .live = true};
}

StatefulJob StatefulPlan::job(const StageJob& job) noexcept {
    StatefulJob made{.in = Rows::of(job.in),
                     .heard = job.in.frames,
                     .out = Rows::of(job.out),
                     .begin = job.out.frames.begin - job.unheard,
                     .output = job.out.frames,
                     .instances = job.instances,
                     .from = job.fresh ? nullptr : job.state,
                     .to = job.state,
                     .state_stride = static_cast<std::ptrdiff_t>(job.stage->state_stride())};
    of(job).write_initial_values(made);
    return made;
}

std::unique_ptr<BatchKernel> cpu_stateful_clips(Runtime&) {
    return cpu_stage_kernel(
        [](const StageJob& job) { StatefulPlan::of(job).compute(StatefulPlan::job(job)); });
}

}  // namespace sincline::detail
