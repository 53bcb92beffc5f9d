#include "engine/processors/convolve/live_job.hpp"

#include <algorithm>
#include <bit>

#include "engine/processors/convolve/live_plan.hpp"

namespace sincline::detail::live {
namespace {

/// Sizes are powers of two.
Frames block_of(Frames time, int size) noexcept {
    return time >> std::countr_zero(static_cast<unsigned>(size));
}

}  // namespace

Job::Job(const StageIo& io, const StageState& state) noexcept
    : io_{io},
      state_{state},
      latency_{state.now.plan->timing().lookahead},
      time_{io.output_range.begin + latency_},
      start_{state.cold ? Start::cold : Start::warm} {
    if (state.next.plan == nullptr) return;
    const FrameRange fade = state.now.plan->fade_for(state.swap_start);
    fade_ = {fade.begin + latency_, fade.end + latency_};
}

const ConvolvePlan& Job::plan_of(const LoadedPlan& loaded) noexcept {
    return static_cast<const ConvolvePlan&>(*loaded.plan);
}

const Layout& Job::layout() const noexcept {
    return plan_of(state_.now).layout();
}

/// Those that are at work in the unit that holds `time`.
template <class Visit>
void Job::for_each_response(Frames time, Visit visit) const {
    const bool swapping = state_.next.plan != nullptr;
    time = block_of(time, unit) * unit;
    if (!swapping || time < fade_.end) visit(state_.now);
    if (swapping && time >= state_.swap_start + latency_) visit(state_.next);
}

bool Job::next_round(Tasks& tasks) {
    const Frames last = io_.output_range.end + latency_;
    if (time_ >= last) return false;
    const Frames tick = block_of(time_, unit);
    const bool due = start_ != Start::warm || time_ == tick * unit;
    const std::vector<Level>& levels = layout().levels;
    for (std::size_t i = 0; due && i < levels.size(); ++i) {
        const Level& level = levels[i];
        const Frames block = block_of(time_, level.size) - 1;
        const auto now = static_cast<int>(tick & (level.ticks() - 1));
        if (start_ == Start::cold) {
            // The block before is still being heard, and needs all of the past.
            add_block(tasks, i, block - 1, block - level.partitions, 0, level.ticks());
        } else {
            add_block(tasks, i, block, block, start_ == Start::warm ? now : 0, now + 1);
        }
    }
    if (start_ == Start::cold) {
        start_ = Start::rebuilt;
        return true;
    }
    start_ = Start::warm;
    const Frames end = std::min(last, (tick + 1) * unit);
    add_output(tasks, end);
    time_ = end;
    return true;
}

void Job::add_block(Tasks& tasks, std::size_t index, Frames block, Frames first_block,
                    int first_tick, int end_tick) const {
    const Layout& shape = layout();
    const Level& level = shape.levels[index];
    const Frames first_heard = block_of(state_.silence, level.size);
    if (block < first_heard) return;
    first_block = std::max(first_block, first_heard);

    const Level::Done from = level.done[first_tick], to = level.done[end_tick];
    const auto size = static_cast<std::uint32_t>(level.size);
    const Spectra spectra{memory() + level.spectra, static_cast<std::uint32_t>(shape.inputs),
                          static_cast<std::uint32_t>(level.partitions)};
    const auto slot_of = [&](Frames of) {
        return static_cast<std::uint32_t>(divide(of, level.partitions).remainder);
    };
    const float* twist = plan_of(state_.now).twist(index, state_.now.constants);
    if (to.inputs > from.inputs) {
        tasks.add(Forward{{io_.history, state_.silence},
                          spectra,
                          twist,
                          first_block,
                          slot_of(first_block),
                          static_cast<std::uint32_t>(block + 1 - first_block),
                          size,
                          from.inputs,
                          to.inputs - from.inputs});
    }
    const auto ages =
        static_cast<std::uint32_t>(std::min<Frames>(block + 1 - first_heard, level.partitions));
    for_each_response(time_, [&](const LoadedPlan& loaded) {
        const Weights weights = plan_of(loaded).weights(index, loaded.constants);
        if (weights.indices == 0) return;
        float* sums = memory() + level.sums[loaded.slot];
        if (to.items > from.items) {
            tasks.add(Multiply{weights, spectra, sums, slot_of(block), ages, size,
                               static_cast<std::uint32_t>(shape.outputs), from.items,
                               to.items - from.items});
        }
        if (to.outputs > from.outputs) {
            tasks.add(Inverse{sums, memory() + level.results[loaded.slot] + (block & 1) * size,
                              twist, size, from.outputs, to.outputs - from.outputs});
        }
    });
}

void Job::add_output(Tasks& tasks, Frames end) const {
    Output task{.input = {io_.history, state_.silence},
                .ring = io_.output,
                .position = time_ - latency_,
                .newest = time_,
                .frames = static_cast<std::uint32_t>(end - time_),
                .response_count = 0,
                .responses = {},
                .fade = static_cast<float>(time_ - fade_.begin),
                .fade_frames = static_cast<float>(fade_.size())};
    const std::vector<Level>& levels = layout().levels;
    for_each_response(time_, [&](const LoadedPlan& loaded) {
        if (&loaded == &state_.next && end <= fade_.begin) return;
        const ConvolvePlan& plan = plan_of(loaded);
        ActiveResponse& response = task.responses[task.response_count++];
        response.head = plan.head(loaded.constants);
        for (std::size_t i = 0; i < levels.size(); ++i) {
            const Level& level = levels[i];
            const Frames at = time_ - level.first_tap();
            if (plan.weights(i, loaded.constants).indices == 0) continue;
            if (block_of(at, level.size) < block_of(state_.silence, level.size)) continue;
            response.results[i] =
                memory() + level.results[loaded.slot] + (at & (2 * level.size - 1));
            response.strides[i] = static_cast<std::uint16_t>(2 * level.size);
        }
    });
    tasks.add(task);
}

}  // namespace sincline::detail::live
