#include "engine/chain/pipeline.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/prefetch.hpp"

namespace sincline::detail {

Pipeline::Pipeline(Chain chain, std::shared_ptr<Device> device, const HostRings& rings, Feed feed)
    : chain_{std::move(chain)},
      rings_{rings},
      ticks_{rings.ticks()},
      device_{std::move(device)},
      mapping_{device_->map(rings.memory())},
      stages_(chain_.size()),
      feed_{feed},
      role_{device_ != open_device(Backend::cpu) ? PipelineRole::other_worker
            : feed == Feed::staged               ? PipelineRole::cpu_worker
                                                 : PipelineRole::audio_thread} {
    const auto mapped = [&](const void* address) {
        return static_cast<std::byte*>(mapping_.get()) +
               (static_cast<const std::byte*>(address) - rings.memory().data());
    };
    const auto on_device = [&](const Ring& ring) { return ring.at(mapped(ring.data)); };
    const std::vector<Ring> shapes = chain_.ring_shapes(rings.input().channels, rings.span());
    std::vector<Ring> signals(shapes.size(), on_device(rings.output()));
    stages_.front().io.fresh = signals.front() = on_device(rings.input());
    for (std::size_t i = feed == Feed::direct ? 1 : 0; i < stages_.size(); ++i)
        signals[i] = shapes[i].at(histories_.emplace_back(device_->allocate_ring(shapes[i])).get());
    if (ticks_)
        stages_.front().io.ticks = {reinterpret_cast<Tick*>(mapped(ticks_.data)), ticks_.mask};
    for (std::size_t i = 0; i < stages_.size(); ++i) {
        Stage& stage = stages_[i];
        const auto [main, side] = chain_.inputs(i);
        stage.kind = &chain_.plan(i).kind();
        stage.io.history = signals[main];
        stage.io.output = signals[i + 1];
        if (side >= 0) stage.io.side = signals[side];
        stage.values.resize(rings.parameters(i).channels);
        stage.constants = chain_.plan(i).constants_on(*device_);
        if (const std::size_t bytes = chain_.plan(i).state_bytes(shapes[main].channels);
            bytes > 0) {
            stage.memory = device_->allocate(bytes);
        }
        stage.state.failure = failure_.get();
        stage.state.run_in = chain_.run_in(i);
        stage.state.parameters = on_device(rings.parameters(i));
        if (const CheckpointShape shape = chain_.plan(i).checkpoints(shapes[main].channels);
            shape.interval > 0) {
            stage.checkpoints =
                std::make_unique<Checkpoints>(shape, shapes[i + 1].capacity(), *device_);
            has_checkpoints_ = true;
        }
    }
    use({});
}

Frames Pipeline::input_end(std::size_t stage, Frames output_end) const noexcept {
    const Timing& timing = chain_.timing(stage);
    return timing.variable ? timing.window_end(ticks_[output_end - 1].frame)
                           : timing.input_end(output_end);
}

void Pipeline::restart(Frames output, StreamStart start) noexcept {
    const Chain::Silences silences = chain_.silences(start.silence),
                          idle = chain_.idle_ends(start.silence);
    output = chain_.walk_back(output, Chain::earliest, [&](std::size_t i, Frames first) {
        const Timing& timing = chain_.timing(i);
        stages_[i].io.output_range = {first, first};
        stages_[i].state.cold = true;
        stages_[i].state.silence = silences[i];
        stages_[i].state.idle = idle[i];
        stages_[i].state.first =
            start.first == long_ago ? long_ago : chain_.input_read(start.first, silences, i + 1);
        return timing.heard_from(input_end(i, first + 1) - timing.window, silences[i]);
    })[0];
    stages_.front().io.fresh_range = {output, output};
}

void Pipeline::pretend_warm(Frames output) noexcept {
    output = chain_.walk_back(output, Chain::latest, [&](std::size_t i, Frames end) {
        stages_[i].io.output_range = {end, end};
        stages_[i].state.cold = false;
        stages_[i].state.silence = long_ago;
        if (stages_[i].checkpoints) start_state_at(i, end);
        return input_end(i, end);
    })[0];
    stages_.front().io.fresh_range = {output, output};
}

void Pipeline::pretend_checkpoints() noexcept {
    for (std::size_t i = 0; i < stages_.size(); ++i) {
        if (const auto& checkpoints = stages_[i].checkpoints)
            start_state_at(i, checkpoints->floor(stages_[i].io.output_range.end));
    }
}

void Pipeline::start_state_at(std::size_t stage, Frames output) noexcept {
    StageState& state = stages_[stage].state;
    state.cold = true;
    state.first = output;
    state.idle = state.silence = output + chain_.timing(stage).lookahead;
}

std::array<Checkpoints*, 2> Pipeline::checkpoints(std::size_t stage,
                                                  const PlanSet* set) const noexcept {
    Checkpoints* const own = stages_[stage].checkpoints.get();
    if (set == nullptr) return {own, nullptr};
    const auto& [now, next] = set->stages[stage];
    const auto role = static_cast<int>(role_);
    return {now.plan ? now.checkpoints[role].get() : own, next.checkpoints[role].get()};
}

void Pipeline::clear_checkpoints(const PlanSet* set) const noexcept {
    for (std::size_t i = 0; has_checkpoints(set) && i < stages_.size(); ++i) {
        for (Checkpoints* each : checkpoints(i, set)) {
            if (each != nullptr) each->clear();
        }
    }
}

void Pipeline::use(PlanSetInUse plan_set) noexcept {
    for (std::size_t i = 0; i < stages_.size(); ++i) {
        Stage& stage = stages_[i];
        StageState& state = stage.state;
        const auto load = [&](const PlanSet::Loaded& loaded) {
            const DeviceMemory& own = loaded.memory[static_cast<int>(role_)];
            return LoadedPlan{loaded.plan.get(),
                              loaded.constants[role_ == PipelineRole::other_worker ? 1 : 0].get(),
                              (own ? own : stage.memory).get(),
                              loaded.checkpoints[static_cast<int>(role_)].get(), loaded.slot};
        };
        const bool next_has_run = stage.io.output_range.end > state.swap_start;
        const void* const running[] = {state.now.memory,
                                       next_has_run ? state.next.memory : nullptr};
        state.now = {&chain_.plan(i), stage.constants.get(), stage.memory.get(),
                     stage.checkpoints.get()};
        state.next = {};
        state.offset = chain_.offset_stage() == i ? plan_set.offset : 0;
        if (plan_set.set == nullptr) continue;
        const PlanSet::Stage& plans = plan_set.set->stages[i];
        if (plans.now.plan) state.now = load(plans.now);
        state.next = load(plans.next);
        state.swap_start =
            plan_set.start == long_ago ? long_ago : chain_.input_end(plan_set.start, i + 1);
        // A late worker may never have been sent the plan set in which this plan came in.
        if (state.now.memory != running[0] && state.now.memory != running[1]) state.cold = true;
    }
}

void Pipeline::advance(Frames output_end) noexcept {
    // At the start, a branch that looks less far ahead than another may need nothing yet.
    const auto extend = [](FrameRange& range, Frames end) {
        range = {range.end, std::max(range.end, end)};
    };
    output_end = chain_.walk_back(output_end, Chain::latest, [&](std::size_t i, Frames end) {
        extend(stages_[i].io.output_range, end);
        if (!stages_[i].values.empty()) find_steady_values(i);
        return i > 0 || feed_ == Feed::staged ? input_end(i, end) : end;
    })[0];
    if (feed_ == Feed::staged) extend(stages_.front().io.fresh_range, output_end);
}

void Pipeline::find_steady_values(std::size_t index) noexcept {
    Stage& stage = stages_[index];
    const FrameRange output = stage.io.output_range;
    const Frames from = rings_.steady_from(index).load(std::memory_order_relaxed);
    const bool steady = output.size() > 0 && from <= output.begin + 1 - chain_.timing(index).window;
    if (steady &&
        (stage.state.steady == nullptr || stage.state.cold || from != stage.steady_from)) {
        const Ring& ring = rings_.parameters(index);
        for (int p = 0; p < ring.channels; ++p)
            stage.values[p] = ring.channel<float>(p)[ring.slot(output.begin)];
    }
    stage.steady_from = from;
    stage.state.steady = steady ? stage.values.data() : nullptr;
}

void Pipeline::enqueue(std::size_t stage, Queue& queue) {
    if (stage >= stages_.size()) return;
    const StageIo& io = stages_[stage].io;
    if (io.output_range.size() == 0 && io.fresh_range.size() == 0) return;
    queue.add(*stages_[stage].kind, io, stages_[stage].state);
    if (io.output_range.size() > 0) stages_[stage].state.cold = false;
}

void Pipeline::prefetch_stage(std::size_t stage) const noexcept {
    if (stage < stages_.size()) prefetch_object(stages_[stage]);
}

void Pipeline::prefetch_state(std::size_t stage) const noexcept {
    if (stage >= stages_.size()) return;
    const StageState& state = stages_[stage].state;
    for (const std::size_t offset : {0, 64, 128, 192}) prefetch_ahead(state.now.plan, offset);
    prefetch_ahead(state.steady, 0);
    prefetch_ahead(state.now.checkpoints, 0);
}

const char* Pipeline::run(Frames output_end, Queue& queue) {
    advance(output_end);
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
        if (stage > 0) queue.barrier();
        enqueue(stage, queue);
    }
    const char* const device_failure = queue.finish();
    return device_failure != nullptr ? device_failure : failure();
}

}  // namespace sincline::detail
