#include "engine/run/clips/clip_ranges.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <ranges>

namespace sincline::detail {

FrameRange ClipRanges::Stage::input_needed(FrameRange frames) const {
    return shifted(stage->input_needed(shifted(frames, output_shift), *runtime), -input_shift);
}

ClipRanges::ClipRanges(const ClipLayout& clip, std::span<const ClipNode> chain,
                       const Runtime& device, const Runtime& host)
    : clip_{&clip}, whole_{clip.out.frames} {
    stages_.reserve(chain.size());
    for (const ClipNode& node : chain)
        stages_.push_back({node, runs_on_gpu(*node.stage, device) ? &device : &host});
    find_extents();
    std::size_t saved = 0;
    for (Stage& stage : stages_) {
        stage.input_frames = input_extent(stage).size();
        if (stage.has_state()) {
            has_state_ = true;
            whole_.begin = clip.from ? clip.from->position : 0;
            stage.state_start =
                clip.from ? clip.from->stages[saved++].position : stage.output_extent.begin;
        }
        if (const std::optional<Ratio>& period = stage.traits().period) {
            const auto enough = [](Frames first, Frames size) {
                return first < 0 ? -first / size + 1 : 0;
            };
            const Frames periods = std::max(enough(input_extent(stage).begin, period->down),
                                            enough(stage.output_extent.begin, period->up));
            stage.input_shift = periods * period->down;
            stage.output_shift = periods * period->up;
        }
    }
}

bool ClipRanges::needs_initial_state() const noexcept {
    return std::ranges::any_of(stages_, [](const Stage& stage) {
        return stage.has_state() && !stage.traits().starts_itself;
    });
}

Frames ClipRanges::overlap() const {
    double frames = 0;
    std::array<double, max_processors + 2> weights{};  // output frames for each of a signal's
    weights[stages_.size()] = 1;
    for (auto i = stages_.size(); i-- > 0;) {
        constexpr Frames far = 1 << 20;
        const Stage& stage = stages_[i];
        const FrameRange one = stage.input_needed({0, 1});
        const Frames stretch = std::max<Frames>(stage.input_needed({0, far}).end - one.end, 1);
        const double weight = weights[i + 1] * far / static_cast<double>(stretch);
        stage.inputs.for_each([&](int signal) { weights[signal] = weight; });
        frames += weight * static_cast<double>(one.size());
    }
    return static_cast<Frames>(std::clamp(frames, 1.0, 0x1p40));
}

FrameRange ClipRanges::input_extent(const Stage& stage) const noexcept {
    FrameRange frames;
    stage.inputs.for_each([&](int signal) { frames = hull(frames, extent_of(signal)); });
    return frames;
}

void ClipRanges::find_extents() {
    // Where the clip's first frame reaches each stage, which is where state begins.
    std::array<bool, max_processors + 2> hears_offset{}, has_offset{};
    for (std::size_t i = 0; i < stages_.size(); ++i) {
        Stage& stage = stages_[i];
        stage.output_extent = stage.stage->output_reached(input_extent(stage));
        stage.idle_end = stage.output_extent.begin;
        stage.inputs.for_each([&](int signal) { hears_offset[i] |= has_offset[signal]; });
        has_offset[i + 1] = hears_offset[i] || stage.traits().has_offset;
    }
    // What can be heard in the whole output.
    for (Stage& stage : stages_) stage.output_extent = {};
    stages_.back().output_extent = {0, clip_->output_frames};
    for (auto i = stages_.size(); i-- > 0;) {
        Stage& stage = stages_[i];
        FrameRange& frames = stage.output_extent;
        if (stage.has_state()) {
            if (!has_offset[i + 1] || frames.begin >= stage.idle_end)
                frames.begin = std::min(stage.idle_end, frames.end - 1);
            if (hears_offset[i]) frames.begin -= stage.traits().settling;
        }
        stage.inputs.for_each([&](int signal) {
            if (signal == 0) return;
            FrameRange& heard = stages_[signal - 1].output_extent;
            heard = hull(heard, stage.stage->input_heard(frames));
        });
    }
    // And of that, what may be other than silent.
    for (Stage& stage : std::span{stages_}.first(stages_.size() - 1)) {
        if (stage.traits().has_offset || stage.has_state()) continue;
        FrameRange reached = stage.stage->output_reached(input_extent(stage));
        if (stage.traits().sounds_on) reached.end = std::max(reached.end, stage.output_extent.end);
        stage.output_extent = nearest(stage.output_extent, reached);
    }
}

void ClipRanges::select(FrameRange part) {
    for (Stage& stage : stages_) {
        stage.wanted = {};
        stage.first = stage.next = std::numeric_limits<Frames>::max();
    }
    stages_.back().wanted = overlap_of(part, clip_->out.frames);
    stages_.back().first = part.begin;
    stages_.back().next = part.end;
    for (Stage& stage : stages_ | std::views::reverse) {
        stage.output = stage.wanted;
        Frames first = stage.first, next = stage.next;
        if (stage.has_state()) {
            first =
                part.begin == whole_.begin ? stage.state_start : std::max(first, stage.state_start);
            stage.checkpoint = next = std::max(next, first);
            stage.output = {first, goes_on_after(part) ? next : first};
            if (stage.wanted.size() > 0)
                stage.output.end = std::max({stage.output.end, stage.wanted.end, first + 1});
        }
        stage.inputs.for_each([&](int signal) {
            if (signal == 0) return;
            Stage& source = stages_[signal - 1];
            const auto input_for = [&](FrameRange output) {
                return nearest(stage.input_needed(output), source.output_extent);
            };
            if (stage.output.size() > 0)
                source.wanted = hull(source.wanted, input_for(stage.output));
            if (!has_state_) return;
            source.first = std::min(source.first, input_for({first, first + 1}).begin);
            source.next = std::min(source.next, input_for({next, next + 1}).begin);
        });
    }
}

FrameRange ClipRanges::input_needed() {
    select(whole_);
    FrameRange needed;
    for (const Stage& stage : stages_) {
        if (stage.inputs.main == 0 || stage.inputs.side == 0)
            needed = hull(needed, nearest(stage.input_needed(stage.output), extent_of(0)));
    }
    return needed;
}

}  // namespace sincline::detail
