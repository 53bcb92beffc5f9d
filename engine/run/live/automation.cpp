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
    : chain_{chain}, history_{history}, timeline_{timeline}, pace_{pace}, curves_(chain.size()) {
    for (std::size_t i = 0; i < chain.size(); ++i) {
        const Ring& ring = history.parameters(i);
        if (ring.channels == 0) continue;
        curves_[i] = std::vector<Curve>(ring.channels);
        for (int p = 0; p < ring.channels; ++p) curves_[i][p].to = *ring.channel<float>(p);
    }
    // Filled once, so that the audio thread meets no page fault.
    waiting_.resize(max_waiting_changes);
    waiting_.clear();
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
        curves_[stage][index].untimed.store(
            static_cast<std::uint64_t>(glide + 1) << 32U | std::bit_cast<std::uint32_t>(value),
            std::memory_order_relaxed);
        changed_.store(true, std::memory_order_release);
        return Status::ok;
    }
    const bool queued = queue_.push({*change.frame, glide, value, static_cast<std::uint16_t>(stage),
                                     static_cast<std::uint16_t>(index)});
    changed_.store(true, std::memory_order_release);
    return queued ? Status::ok : Status::too_many_changes;
}

void Automation::take_changes() noexcept {
    while (const TimedChange* change = queue_.pop()) {
        waiting_.push_back(*change);
        std::ranges::push_heap(waiting_, begins_after);
    }
}

void Automation::restart() noexcept {
    take_changes();
    started_ = resting_ = false;
    queue_.retire(std::ssize(waiting_));
    waiting_.clear();
    for (std::size_t i = 0; i < curves_.size(); ++i) {
        if (curves_[i].empty()) continue;
        const Frames first =
            chain_.parameters_read(timeline_.start().first, timeline_.silences(), i);
        for (Curve& curve : curves_[i]) {
            curve.glide = {long_ago, first};
            curve.written = first;
        }
        history_.steady_from(i).store(first, std::memory_order_relaxed);
    }
}

void Automation::commit(const BlockRanges& block) noexcept {
    const Frames before = std::exchange(ahead_, block.ahead);
    if (resting_ && !changed_.load(std::memory_order_relaxed)) return;
    changed_.exchange(false, std::memory_order_acquire);
    if (resting_) write_all(chain_.ends(before));
    take_changes();
    begin_untimed();
    const Chain::Positions ends = chain_.ends(block.ahead);
    if (!waiting_.empty()) begin_timed(block, ends);
    resting_ = write_all(ends) && waiting_.empty();
    started_ = true;
}

void Automation::begin_glide(std::size_t stage, Curve& curve, float value, Frames frames) noexcept {
    curve.from = curve.at(curve.written);
    curve.to = value;
    curve.glide = {curve.written, curve.written + frames};
    std::atomic<Frames>& steady_from = history_.steady_from(stage);
    steady_from.store(std::max(steady_from.load(std::memory_order_relaxed), curve.glide.end),
                      std::memory_order_relaxed);
}

void Automation::begin_untimed() noexcept {
    for (std::size_t i = 0; i < curves_.size(); ++i) {
        for (Curve& curve : curves_[i]) {
            if (curve.untimed.load(std::memory_order_relaxed) == 0) continue;
            const std::uint64_t change = curve.untimed.exchange(0, std::memory_order_relaxed);
            begin_glide(i, curve, std::bit_cast<float>(static_cast<std::uint32_t>(change)),
                        started_ ? static_cast<Frames>(change >> 32U) - 1 : 0);
        }
    }
}

void Automation::begin_timed(const BlockRanges& block, const Chain::Positions& ends) noexcept {
    // With a variable ratio, only input that has come has a settled time.
    Frames last = pace_ == Pace::input ? block.input.end : 0;
    for (std::size_t i = 0; pace_ == Pace::output && i < curves_.size(); ++i)
        last = std::max(last, from_pace(i).inverse().ceil(ends[i + 1]));
    // Those whose stage has not got so far are set aside, behind the heap.
    auto heap_end = waiting_.end();
    while (heap_end != waiting_.begin() && waiting_.front().frame <= last) {
        std::pop_heap(waiting_.begin(), heap_end--, begins_after);
        const TimedChange change = *heap_end;
        const Frames frame = pace_ == Pace::input
                                 ? timeline_.stage_output_from(change.frame, change.stage)
                                 : from_pace(change.stage).ceil(change.frame);
        if (frame >= ends[change.stage + 1]) continue;
        write(change.stage, change.parameter, frame);
        begin_glide(change.stage, curves_[change.stage][change.parameter], change.value,
                    change.glide);
        const auto heap_size = heap_end - waiting_.begin();
        *heap_end = waiting_.back();
        waiting_.pop_back();
        heap_end = waiting_.begin() + heap_size;
        queue_.retire(1);
    }
    while (heap_end != waiting_.end()) std::push_heap(waiting_.begin(), ++heap_end, begins_after);
}

bool Automation::write_all(const Chain::Positions& ends) noexcept {
    bool everywhere = true;
    for (std::size_t i = 0; i < curves_.size(); ++i) {
        for (int p = 0; const Curve& curve : curves_[i]) {
            write(i, p++, ends[i + 1]);
            everywhere =
                everywhere && curve.written >= curve.glide.end + history_.parameters(i).capacity();
        }
    }
    return everywhere;
}

double Automation::Curve::at(Frames frame) const noexcept {
    if (frame >= glide.end) return to;
    return from + (to - from) * Ratio{frame - glide.begin, glide.size()}.to_double();
}

void Automation::write(std::size_t stage, int parameter, Frames end) noexcept {
    Curve& curve = curves_[stage][parameter];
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
