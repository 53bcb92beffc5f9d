#include "engine/run/live/automation.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>
#include <utility>

#include "engine/core/float_scope.hpp"

namespace sincline::detail {
namespace {

constexpr Frames longest_glide = Frames{1} << 30;

bool begins_after(const TimedChange& a, const TimedChange& b) noexcept {
    return std::tie(a.frame, a.ticket) > std::tie(b.frame, b.ticket);
}

}  // namespace

Automation::Automation(const Chain& chain, const HostRings& history, const Timeline& timeline,
                       Pace pace)
    : chain_{chain}, history_{history}, timeline_{timeline}, pace_{pace}, stages_(chain.size()) {
    for (std::size_t i = 0; i < chain.size(); ++i) {
        const Ring& ring = history.parameters(i);
        if (ring.channels == 0) continue;
        stages_[i].curves = std::vector<Curve>(ring.channels);
        // Filled once, so that the audio thread meets no page fault.
        stages_[i].waiting.resize(max_waiting_changes);
        stages_[i].waiting.clear();
        for (int p = 0; p < ring.channels; ++p) stages_[i].curves[p].to = *ring.channel<float>(p);
    }
}

Ratio Automation::from_pace(std::size_t stage) const noexcept {
    return {chain_.timing(stage).out_rate,
            pace_ == Pace::output ? chain_.out_rate() : chain_.in_rate()};
}

Status Automation::set(const ParameterChange& change) noexcept {
    const FloatScope float_scope;
    const auto found = chain_.find_parameter(change.processor, change.parameter);
    if (!found) return Status::bad_parameter;
    const auto [stage, index] = *found;
    const Plan& plan = chain_.plan(stage);
    const Parameter& parameter = plan.parameters()[index];
    const Frames asked = change.glide_frames.value_or(0);
    if (!(change.value >= parameter.least && change.value <= parameter.most) || asked < 0 ||
        asked > longest_glide)
        return Status::bad_parameter;
    if (change.frame && (*change.frame < 0 || *change.frame > max_position))
        return Status::out_of_range;

    const auto rate = static_cast<double>(chain_.timing(stage).out_rate);
    const Frames glide =
        std::min<Frames>(change.glide_frames ? from_pace(stage).ceil(asked)
                                             : std::llround(parameter.glide_seconds * rate),
                         longest_glide);
    const float value = plan.kernel_value(index, change.value);
    if (!change.frame) {
        stages_[stage].curves[index].untimed.store(
            static_cast<std::uint64_t>(glide + 1) << 32U | std::bit_cast<std::uint32_t>(value),
            std::memory_order_relaxed);
        return Status::ok;
    }
    const bool queued = queue_.push({*change.frame, glide, value, static_cast<std::uint16_t>(stage),
                                     static_cast<std::uint16_t>(index)});
    return queued ? Status::ok : Status::too_many_changes;
}

void Automation::take_changes() noexcept {
    while (const TimedChange* change = queue_.pop()) {
        std::vector<TimedChange>& waiting = stages_[change->stage].waiting;
        waiting.push_back(*change);
        std::ranges::push_heap(waiting, begins_after);
    }
}

void Automation::restart() noexcept {
    take_changes();
    started_ = false;
    for (std::size_t i = 0; i < stages_.size(); ++i) {
        queue_.retire(std::ssize(stages_[i].waiting));
        stages_[i].waiting.clear();
        if (stages_[i].curves.empty()) continue;
        const Frames first =
            chain_.parameters_read(timeline_.start().first, timeline_.silences(), i);
        for (Curve& curve : stages_[i].curves) {
            curve.glide = {long_ago, first};
            curve.written = first;
        }
        history_.steady_from(i).store(first, std::memory_order_relaxed);
    }
}

void Automation::commit(const BlockRanges& block) noexcept {
    take_changes();
    const Chain::Positions ends = chain_.ends(block.ahead);
    for (std::size_t i = 0; i < stages_.size(); ++i) {
        if (!stages_[i].curves.empty()) commit_stage(i, block, ends[i + 1]);
    }
    started_ = true;
}

void Automation::commit_stage(std::size_t stage, const BlockRanges& block, Frames end) noexcept {
    auto& [curves, waiting] = stages_[stage];
    const auto begin_glide = [&](Curve& curve, float value, Frames frames) {
        curve.from = curve.at(curve.written);
        curve.to = value;
        curve.glide = {curve.written, curve.written + frames};
        std::atomic<Frames>& steady_from = history_.steady_from(stage);
        steady_from.store(std::max(steady_from.load(std::memory_order_relaxed), curve.glide.end),
                          std::memory_order_relaxed);
    };
    for (Curve& curve : stages_[stage].curves) {
        if (curve.untimed.load(std::memory_order_relaxed) == 0) continue;
        const std::uint64_t change = curve.untimed.exchange(0, std::memory_order_relaxed);
        begin_glide(curve, std::bit_cast<float>(static_cast<std::uint32_t>(change)),
                    started_ ? static_cast<Frames>(change >> 32U) - 1 : 0);
    }
    while (!waiting.empty()) {
        const TimedChange& change = waiting.front();
        // With a variable ratio, only input that has come has a settled time.
        if (pace_ == Pace::input && change.frame > block.input.end) break;
        const Frames frame = pace_ == Pace::input ? timeline_.stage_output_from(change.frame, stage)
                                                  : from_pace(stage).ceil(change.frame);
        if (frame >= end) break;
        write(stage, change.parameter, frame);
        begin_glide(curves[change.parameter], change.value, change.glide);
        std::ranges::pop_heap(waiting, begins_after);
        waiting.pop_back();
        queue_.retire(1);
    }
    for (int p = 0; p < std::ssize(curves); ++p) write(stage, p, end);
}

double Automation::Curve::at(Frames frame) const noexcept {
    if (frame >= glide.end) return to;
    return from + (to - from) * Ratio{frame - glide.begin, glide.size()}.to_double();
}

void Automation::write(std::size_t stage, int parameter, Frames end) noexcept {
    Curve& curve = stages_[stage].curves[parameter];
    const Ring& ring = history_.parameters(stage);
    auto* row = ring.channel<float>(parameter);
    Frames& frame = curve.written;
    for (; frame < std::min(end, curve.glide.end); ++frame)
        row[ring.slot(frame)] = static_cast<float>(curve.at(frame));
    if (frame >= end) return;
    // Once round the ring, a steady value is everywhere already.
    const Frames last = std::min(end, curve.glide.end + ring.capacity());
    if (frame < last) fill(ring, parameter, {frame, last}, curve.to);
    frame = end;
}

}  // namespace sincline::detail
