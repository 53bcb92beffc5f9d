#include "engine/processors/custom/custom_plan.hpp"

#include <sincline/processor.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/samples.hpp"
#include "engine/processors/custom/live.hpp"

namespace sincline::detail::custom {
namespace {

using std::to_string;

constexpr int alignment = 16;

void validate(const Parameter& parameter, std::size_t index) {
    const std::string which = "parameter " + to_string(index) +
                              (parameter.name.empty() ? "" : " (" + parameter.name + ")");
    if (!std::isfinite(parameter.least) || !std::isfinite(parameter.most))
        throw ConfigError{which + " must have a finite range, so that it can glide"};
    if (!(parameter.least <= parameter.initial && parameter.initial <= parameter.most))
        throw ConfigError{which + " must have its initial value within its range"};
    if (!(parameter.glide_seconds >= 0 && parameter.glide_seconds <= 60))
        throw ConfigError{which + " must have glide_seconds from 0 to 60"};
}

CustomSpec validated(const CustomSpec& spec) {
    require_range("the rate in Hz", spec.rate, 1, max_rate);
    require_range("inputs", spec.inputs, 1, max_channels);
    require_range("outputs", spec.outputs, 1, max_channels);
    require_range("history_frames", spec.history_frames, 0, max_custom_frames);
    require_range("lookahead_frames", spec.lookahead_frames, 0, max_custom_frames);
    require_range("tail_frames", spec.tail_frames, 0, max_custom_frames);
    require_range("state_bytes", static_cast<std::int64_t>(spec.state_bytes), 0,
                  max_custom_state_bytes);
    require_range("the number of parameters", std::ssize(spec.parameters), 0, max_parameters);
    if (!spec.initial_state.empty() && spec.initial_state.size() != spec.state_bytes) {
        throw ConfigError{"initial_state has " + to_string(spec.initial_state.size()) +
                          " bytes, but state_bytes is " + to_string(spec.state_bytes)};
    }
    if (!spec.cpu) {
        throw ConfigError{
            "a custom processor needs a function for the CPU, which also covers for a late GPU"};
    }
    for (std::size_t i = 0; i < spec.parameters.size(); ++i) validate(spec.parameters[i], i);
    return spec;
}

/// With a state, it is also the interval of the checkpoints: short enough for a rescue to catch up
/// on, and long enough that saving a large state costs no more than moving the audio.
Frames call_frames_for(const CustomSpec& spec) {
    if (spec.state_bytes == 0) return 1024;
    return static_cast<Frames>(
        std::clamp<std::size_t>(std::bit_ceil(spec.state_bytes / sizeof(float)), 256, 4096));
}

}  // namespace

CustomPlan::CustomPlan(const CustomSpec& spec)
    : spec_{validated(spec)},
      state_stride_{round_up(static_cast<std::int64_t>(spec.state_bytes), alignment)},
      parameter_bytes_{
          round_up(std::ssize(spec.parameters) * std::int64_t{sizeof(float)}, alignment)},
      call_frames_{call_frames_for(spec)},
      timing_{.in_rate = spec.rate,
              .out_rate = spec.rate,
              .ratio = {},
              .window = spec.history_frames + 1 + spec.lookahead_frames +
                        (spec.state_bytes > 0 ? call_frames_ + spec.tail_frames : 0),
              .lookahead = spec.lookahead_frames,
              .skips_silence = true},
      constants_{state_stride_ + parameter_bytes_ + spec.constants.size() + 1} {
    spec_.initial_state = spec_.constants = {};
    std::ranges::copy(spec.initial_state, constants_.data());
    std::ranges::transform(spec.parameters,
                           reinterpret_cast<float*>(constants_.data() + state_stride_),
                           &Parameter::initial);
    std::ranges::copy(spec.constants, constants_.data() + state_stride_ + parameter_bytes_);
}

int CustomPlan::outputs(int inputs) const {
    return outputs_of_instances(custom_kind.name, inputs, spec_.inputs, spec_.outputs);
}

const char* CustomPlan::unsupported_on(Backend backend) const noexcept {
    if (backend == Backend::opencl) return "a custom processor has no OpenCL kernel";
    return backend == Backend::cuda && !spec_.cuda ? "a custom processor has no CUDA kernel"
                                                   : nullptr;
}

CheckpointShape CustomPlan::checkpoints(int inputs) const noexcept {
    if (state_stride_ == 0) return {};
    return {call_frames_, static_cast<std::size_t>(inputs / spec_.inputs * state_stride_)};
}

CustomBlock CustomPlan::block(int inputs, const void* constants) const noexcept {
    const auto* parameters = static_cast<const std::byte*>(constants) + state_stride_;
    CustomBlock block{};
    block.parameters = reinterpret_cast<const float*>(parameters);
    block.parameter_stride = 1;
    block.constants = parameters + parameter_bytes_;
    block.state_stride = state_stride_;
    block.instances = inputs / spec_.inputs;
    block.input_channels = spec_.inputs;
    block.output_channels = spec_.outputs;
    return block;
}

CustomPlan::Layout CustomPlan::layout(int inputs) const noexcept {
    const std::size_t instances = inputs / spec_.inputs, row = call_frames_ * sizeof(float);
    Layout layout{.input_stride = round_up(
                      spec_.history_frames + call_frames_ + spec_.lookahead_frames, max_lanes)};
    layout.inputs = instances * state_stride_;
    layout.outputs = layout.inputs + inputs * layout.input_stride * sizeof(float);
    layout.parameters = layout.outputs + instances * spec_.outputs * row;
    layout.bytes = layout.parameters + spec_.parameters.size() * row;
    return layout;
}

std::vector<float> CustomPlan::settle(std::vector<float> frame) const {
    const auto inputs = static_cast<int>(frame.size());
    const Layout at = layout(inputs);
    const HostMemory memory{at.bytes};
    CustomBlock call = block(inputs, constants_.data());
    auto* const rows = reinterpret_cast<float*>(memory.data() + at.inputs);
    for (int c = 0; c < inputs; ++c)
        std::fill_n(rows + c * at.input_stride, at.input_stride, frame[c]);
    for (int i = 0; i < call.instances; ++i)
        std::copy_n(constants_.data(), state_stride_, memory.data() + i * state_stride_);
    call.states = memory.data();
    call.inputs = rows + spec_.history_frames;
    call.input_stride = at.input_stride;
    call.outputs = reinterpret_cast<float*>(memory.data() + at.outputs);
    call.output_stride = call_frames_;
    for (call.position = -1 - (state_stride_ > 0 ? idle_settling() : 0); call.position < 0;
         call.position += call.frames) {
        call.frames = std::min(-call.position, call_frames_);
        spec_.cpu(call);
    }
    frame.resize(outputs(inputs));
    for (int c = 0; c < std::ssize(frame); ++c)
        frame[c] = sanitized(call.outputs[c * call_frames_ + call.frames - 1]);
    return frame;
}

void CustomPlan::run_on_cpu(const StageIo& io, const StageState& state) const noexcept {
    run_live_on_cpu(io, state);
}

}  // namespace sincline::detail::custom

sincline::Processor sincline::Processor::custom(const CustomSpec& spec) {
    const detail::FloatScope float_scope;
    return Processor{std::make_shared<const detail::custom::CustomPlan>(spec)};
}
