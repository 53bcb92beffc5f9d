#include "engine/chain/pipeline.hpp"

#include <utility>

namespace sincline::detail {

Pipeline::Pipeline(Chain chain, std::shared_ptr<Device> device, const HostRings& rings, Feed feed)
    : chain_{std::move(chain)},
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
    stages_.front().io.fresh = stages_.front().io.history = on_device(rings.input());
    stages_.back().io.output = on_device(rings.output());
    if (ticks_)
        stages_.front().io.ticks = {reinterpret_cast<Tick*>(mapped(ticks_.data)), ticks_.mask};
    for (std::size_t i = 0; i < stages_.size(); ++i) {
        Stage& stage = stages_[i];
        stage.constants = chain_.plan(i).constants_on(*device_);
        if (const std::size_t bytes = chain_.plan(i).state_bytes(shapes[i].channels); bytes > 0) {
            stage.memory = device_->allocate(bytes);
        }
        stage.state.failure = failure_.get();
        stage.state.parameters = on_device(rings.parameters(i));
        if (const CheckpointShape shape = chain_.plan(i).checkpoints(shapes[i].channels);
            shape.interval > 0) {
            stage.checkpoints =
                std::make_unique<Checkpoints>(shape, shapes[i + 1].capacity(), *device_);
            has_checkpoints_ = true;
        }
        if (i == 0 && feed == Feed::direct) continue;
        stage.history = device_->allocate_ring(shapes[i]);
        stage.io.history = shapes[i].at(stage.history.get());
        if (i > 0) stages_[i - 1].io.output = stage.io.history;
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
    for (auto i = stages_.size(); i-- > 0;) {
        const Timing& timing = chain_.timing(i);
        stages_[i].io.output_range = {output, output};
        stages_[i].state.cold = true;
        stages_[i].state.silence = silences[i];
        stages_[i].state.idle = idle[i];
        stages_[i].state.first =
            start.first == long_ago ? long_ago : chain_.input_read(start.first, silences, i + 1);
        output = timing.heard_from(input_end(i, output + 1) - timing.window, silences[i]);
    }
    stages_.front().io.fresh_range = {output, output};
}

void Pipeline::pretend_warm(Frames output) noexcept {
    for (auto i = stages_.size(); i-- > 0;) {
        stages_[i].io.output_range = {output, output};
        stages_[i].state.cold = false;
        stages_[i].state.silence = long_ago;
        if (stages_[i].checkpoints) start_state_at(i, output);
        output = input_end(i, output);
    }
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
    state.silence = output + chain_.timing(stage).lookahead;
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
    for (auto i = stages_.size(); i-- > 0;) {
        FrameRange& range = stages_[i].io.output_range;
        range = {range.end, output_end};
        if (i > 0 || feed_ == Feed::staged) output_end = input_end(i, output_end);
    }
    if (feed_ == Feed::staged) {
        FrameRange& fresh = stages_.front().io.fresh_range;
        fresh = {fresh.end, output_end};
    }
}

void Pipeline::enqueue(std::size_t stage, Queue& queue) {
    if (stage >= stages_.size()) return;
    const StageIo& io = stages_[stage].io;
    if (io.output_range.size() == 0 && io.fresh_range.size() == 0) return;
    queue.add(chain_.plan(stage).kind(), io, stages_[stage].state);
    if (io.output_range.size() > 0) stages_[stage].state.cold = false;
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
