#include "engine/run/clips/clip_ranges.hpp"

#include <algorithm>
#include <ranges>

namespace sincline::detail {

FrameRange ClipRanges::Stage::input_needed(FrameRange frames) const {
    return shifted(stage->input_needed(shifted(frames, output_shift), *runtime), -input_shift);
}

ClipRanges::ClipRanges(const ClipLayout& clip, std::span<const ClipStage* const> chain,
                       const Runtime& device, const Runtime& host)
    : clip_{&clip}, whole_{clip.out.frames} {
    stages_.reserve(chain.size());
    for (const ClipStage* stage : chain)
        stages_.push_back({stage, runs_on_gpu(*stage, device) ? &device : &host});
    find_extents();
    std::size_t saved = 0;
    for (Stage& stage : stages_) {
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
            const Frames periods = std::max(enough(stage.input_extent.begin, period->down),
                                            enough(stage.output_extent.begin, period->up));
            stage.input_shift = periods * period->down;
            stage.output_shift = periods * period->up;
        }
    }
}

void ClipRanges::find_extents() {
    // Where the clip's first frame reaches each stage, which is where state begins.
    FrameRange frames{0, clip_->input.clip_frames};
    for (Stage& stage : stages_) {
        frames = stage.stage->output_reached(frames);
        stage.state_start = frames.begin;
    }
    // What can be heard in the whole output.
    frames = {0, clip_->output_frames};
    const auto first_offset =
        std::ranges::find_if(stages_, [](const Stage& stage) { return stage.traits().has_offset; });
    for (Stage& stage : stages_ | std::views::reverse) {
        if (stage.has_state()) {
            const bool hears_offset = &stage > std::to_address(first_offset);
            const bool earlier =
                (hears_offset || stage.traits().has_offset) && frames.begin < stage.state_start;
            if (!earlier) frames.begin = std::min(stage.state_start, frames.end - 1);
            if (hears_offset) frames.begin -= stage.traits().settling;
        }
        stage.output_extent = frames;
        if (&stage != &stages_.front()) frames = stage.stage->input_heard(frames);
    }
    // And of that, what may be other than silent.
    frames = {0, clip_->input.clip_frames};
    for (Stage& stage : stages_) {
        stage.input_extent = frames;
        if (!stage.traits().has_offset && !stage.has_state() && &stage != &stages_.back()) {
            FrameRange reached = stage.stage->output_reached(frames);
            if (stage.traits().sounds_on)
                reached.end = std::max(reached.end, stage.output_extent.end);
            stage.output_extent = nearest(stage.output_extent, reached);
        }
        frames = stage.output_extent;
    }
}

void ClipRanges::select(FrameRange part) {
    FrameRange wanted = overlap_of(part, clip_->out.frames);
    // The first frames that this part, and the one after it, can need of a stage's output.
    Frames first = part.begin, next = part.end;
    for (Stage& stage : stages_ | std::views::reverse) {
        stage.output = wanted;
        if (stage.has_state()) {
            first =
                part.begin == whole_.begin ? stage.state_start : std::max(first, stage.state_start);
            stage.checkpoint = next = std::max(next, first);
            stage.output = {first, goes_on_after(part) ? next : first};
            if (wanted.size() > 0)
                stage.output.end = std::max({stage.output.end, wanted.end, first + 1});
        }
        if (&stage == &stages_.front()) break;
        const auto input_for = [&](FrameRange output) {
            return nearest(stage.input_needed(output), stage.input_extent);
        };
        wanted = stage.output.size() > 0 ? input_for(stage.output) : FrameRange{};
        if (!has_state_) continue;
        first = input_for({first, first + 1}).begin;
        next = input_for({next, next + 1}).begin;
    }
}

FrameRange ClipRanges::input_needed() {
    select(whole_);
    const Stage& first = stages_.front();
    return nearest(first.input_needed(first.output), first.input_extent);
}

}  // namespace sincline::detail
