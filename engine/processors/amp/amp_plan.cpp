#include "engine/processors/amp/amp_plan.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <string>

#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/processors/amp/cpu_job.hpp"
#include "engine/processors/amp/model.hpp"
#include "engine/processors/amp/recurrent.hpp"

namespace sincline::detail::amp {

using std::to_string;

AmpPlan::AmpPlan(const AmpModel& model, Frames window)
    : amp_{Access::amp(model)},
      timing_{.in_rate = model.rate(),
              .out_rate = model.rate(),
              .ratio = {},
              .window = window,
              .skips_silence = true},
      warm_up_{std::min(network().window, window) - 1},
      state_stride_{std::max(network().cpu.state_bytes(), network().tiled.state_bytes)} {
    if (model.receptive_frames() > window) {
        throw ConfigError{"the model needs an AmpRoom of " + to_string(model.receptive_frames()) +
                          " frames, but the amp has " + to_string(window)};
    }
}

std::shared_ptr<const AmpPlan> AmpPlan::with(const AmpModel& model) const {
    auto made = std::make_shared<const AmpPlan>(model, timing_.window);
    if (model.rate() != timing_.in_rate) {
        throw ConfigError{"the model is for " + to_string(model.rate()) +
                          " Hz, but the amp runs at " + to_string(timing_.in_rate) +
                          " Hz; it needs an engine of its own"};
    }
    const CpuNetwork& ours = network().cpu;
    if (model.inputs() != ours.inputs() || model.outputs() != ours.outputs()) {
        throw ConfigError{"the model takes " + to_string(model.inputs()) + " channels to " +
                          to_string(model.outputs()) + ", but the amp takes " +
                          to_string(ours.inputs()) + " to " + to_string(ours.outputs())};
    }
    return made;
}

int AmpPlan::outputs(int inputs) const {
    const CpuNetwork& shape = network().cpu;
    require_range("an amp's channels", inputs, 1, max_amp_channels);
    if (inputs % shape.inputs() != 0) {
        throw ConfigError{"the model takes " + to_string(shape.inputs()) +
                          " channels at a time, but is given " + to_string(inputs)};
    }
    const int outputs = inputs / shape.inputs() * shape.outputs();
    require_range("an amp's output channels", outputs, 1, max_amp_channels);
    return outputs;
}

std::size_t AmpPlan::state_bytes(int inputs) const noexcept {
    return state_stride_ * (inputs / network().cpu.inputs());
}

CheckpointShape AmpPlan::checkpoints(int inputs) const noexcept {
    if (!network().recurrent) return {};
    // No more to save than the audio between them, and little for a rescue to catch up on.
    const std::size_t bytes = network().cpu.checkpoint_bytes();
    const std::size_t interval =
        std::min(std::max<std::size_t>(std::bit_ceil(bytes / sizeof(float)), chunk_frames),
                 std::bit_floor<std::size_t>(warm_up_ / 2 + 1));
    return {static_cast<Frames>(interval), bytes * (inputs / network().cpu.inputs())};
}

std::vector<float> AmpPlan::settle_one(std::span<const float> frame) const {
    const CpuNetwork& cpu = network().cpu;
    const HostMemory state{cpu.state_bytes()};
    cpu.reset(state.data());
    settle_on_offset(network(), state.data(), frame, amp_.input_gain);
    std::vector<float> settled(cpu.outputs());
    for (int c = 0; c < cpu.outputs(); ++c)
        settled[c] = sanitized(cpu.idle_output(state.data(), c) * amp_.output_gain);
    return settled;
}

std::vector<float> AmpPlan::settle(std::vector<float> frame) const {
    const std::size_t width = network().cpu.inputs();
    std::vector<float> settled, one;
    std::span<const float> last;
    for (std::size_t first = 0; first < frame.size(); first += width) {
        const std::span<const float> given{&frame[first], width};
        if (!std::ranges::equal(given, last)) one = settle_one(given);
        last = given;
        settled.insert(settled.end(), one.begin(), one.end());
    }
    return settled;
}

FrameRange AmpPlan::fade_for(Frames swap_start) const noexcept {
    // Warming up in real time spreads a cost that one block could not bear.
    return crossfade(swap_start + warm_up_, timing_.out_rate);
}

ActiveModel AmpPlan::activate(const LoadedPlan& loaded, FrameRange life, FrameRange output,
                              bool cold) noexcept {
    const auto& plan = static_cast<const AmpPlan&>(*loaded.plan);
    FrameRange run{std::max(output.begin - (cold ? plan.warm_up_ : 0), life.begin),
                   std::min(output.end, life.end)};
    if (run.end <= std::max(run.begin, output.begin)) run = {output.begin, output.begin};
    return {.network = &plan.network(),
            .tiles = loaded.constants,
            .state = static_cast<std::byte*>(loaded.memory),
            .state_stride = plan.state_stride_,
            .run = run,
            .reset = cold || output.begin <= life.begin,
            .input_gain = plan.amp_.input_gain,
            .output_gain = plan.amp_.output_gain};
}

Job AmpPlan::job(const StageIo& io, const StageState& state) noexcept {
    const CpuNetwork& shape = static_cast<const AmpPlan&>(*state.now.plan).network().cpu;
    constexpr Frames never = std::numeric_limits<Frames>::max();
    Job job{.in = Rows::of(io.history),
            .out = Rows::of(io.output),
            .heard = {state.silence, never},
            .output = io.output_range,
            .fresh = Rows::of(io.fresh),
            .fresh_range = io.fresh_range,
            .fade = {never, never},
            .offset = state.offset,
            .inputs = shape.inputs(),
            .outputs = shape.outputs(),
            .instances = io.history.channels / shape.inputs()};
    // A later stage may reach back to before the start.
    const Frames first = std::min(state.silence, job.output.begin);
    if (state.next.plan != nullptr) {
        job.fade = state.next.plan->fade_for(state.swap_start);
        job.models[1] = activate(state.next, {std::max(state.swap_start, first), never}, job.output,
                                 state.cold);
    }
    job.models[0] = activate(state.now, {first, job.fade.end}, job.output, state.cold);
    return job;
}

void AmpPlan::run_on_cpu(const StageIo& io, const StageState& state) const noexcept {
    if (state.now.checkpoints != nullptr || state.next.checkpoints != nullptr)
        return play_with_checkpoints(io, state);
    const Job whole = job(io, state);
    // A later stage that settles by hearing the offset may reach far back before the start. The
    // output is constant there, so one frame of it is enough to compute.
    const FrameRange idle{whole.output.begin, std::min(state.silence, whole.output.end) - 1};
    if (idle.size() < chunk_frames || (whole.fade.end > idle.begin && whole.fade.begin <= idle.end))
        return play_on_cpu(whole);
    StageIo rest = io;
    rest.output_range.begin = idle.end;
    play_on_cpu(job(rest, state));
    hold_before(io.output, idle);
}

}  // namespace sincline::detail::amp

sincline::Processor sincline::Processor::amp(const AmpModel& model, AmpRoom room) {
    using namespace detail;
    require_range("the room's receptive_frames", room.receptive_frames, 0,
                  amp::limits::receptive_field);
    const Frames window = std::max(room.receptive_frames, Access::amp(model).network->window);
    return Processor{std::make_shared<const amp::AmpPlan>(model, window)};
}

// NOLINTNEXTLINE(bugprone-exception-escape): it does not swap two engines.
void sincline::Engine::swap(int processor, const AmpModel& model) {
    using namespace detail;
    Access::swap_plan(*this, processor, amp_kind, [&](const Plan& plan) {
        return static_cast<const amp::AmpPlan&>(plan).with(model);
    });
}
