#include "engine/run/clips/part_steps.hpp"

#include <algorithm>
#include <memory_resource>
#include <utility>

namespace sincline::detail {
namespace {

/// Rows, and where they lie.
struct Signal {
    ClipSpan span;
    std::int64_t rows = 0;
    bool on_gpu = false;
    std::int64_t offset = 0, bytes = 0;  ///< Of the scratch memory that it holds, if any.
};

bool runs_on_gpu(const ClipRanges::Stage& stage) {
    return !stage.runtime->is_host();
}

bool can_use(const ClipRanges::Stage& stage, const Signal& signal) {
    const ClipSpan& span = signal.span;
    return can_reach(stage.traits(), runs_on_gpu(stage), signal.on_gpu) &&
           (stage.traits().any_layout ||
            (span.type == SampleType::float32 && span.frame_stride == 1));
}

const ClipRanges::Stage* reader_of(int signal, std::span<const ClipRanges::Stage> stages) {
    const auto found = std::ranges::find_if(stages, [&](const ClipNode& node) {
        return node.inputs.main == signal || node.inputs.side == signal;
    });
    return found == stages.end() ? nullptr : &*found;
}

class StepMaker {
public:
    StepMaker(const BatchCall& call, ClipScratch& scratch, StepList* steps,
              std::pmr::memory_resource& memory)
        : call_{call}, scratch_{scratch}, steps_{steps}, released_{&memory} {}

    Signal allocate(std::int64_t rows, FrameRange frames, bool on_gpu, bool wide = false) {
        const SampleType type = wide ? SampleType::float64 : SampleType::float32;
        const auto size = static_cast<std::int64_t>(sample_bytes(type));
        // Saturating, so that a part far too large is still cut.
        const Wide needed = std::min<Wide>(Wide{rows} * frames.size() * size, most_samples * 8);
        Signal made{{},
                    rows,
                    on_gpu,
                    scratch_.bytes[on_gpu],
                    round_up(static_cast<std::int64_t>(needed), 64)};
        const auto free = std::ranges::find_if(released_, [&](const Signal& each) {
            return each.on_gpu == on_gpu && each.bytes >= made.bytes;
        });
        if (free != released_.end()) {
            made.offset = free->offset;
            made.bytes = free->bytes;
            released_.erase(free);
        } else {
            scratch_.bytes[on_gpu] += made.bytes;
        }
        made.span = {steps_ ? scratch_.data[on_gpu] + made.offset : nullptr, frames, frames.size(),
                     1, type};
        return made;
    }

    /// Later steps of this sequence may overwrite it.
    void release(const Signal& signal) {
        if (signal.bytes > 0) released_.push_back(signal);
    }

    /// Those that input_for() has made.
    void release_copies() {
        while (copy_count_ > 0) release(copies_[--copy_count_]);
    }

    void convert(const Signal& from, const Signal& to) {
        if (steps_ == nullptr) return;
        StageJob job{&call_.converter, from.span.part(0, nearest(to.span.frames, from.span.frames)),
                     to.span, to.rows};
        const Frames shift = -std::min({job.in.frames.begin, job.out.frames.begin, Frames{0}});
        add({job, from.on_gpu || to.on_gpu}, from, to, shift, shift);
    }

    /// The signal as it is, or a copy that the stage can read.
    Signal input_for(const ClipRanges::Stage& stage, const Signal& given) {
        const bool pads = stage.traits().pads_input();
        if (pads && can_use(stage, given)) return given;
        FrameRange needed = stage.input_needed(stage.output);
        if (pads) needed = nearest(needed, given.span.frames);
        if (can_use(stage, given) && covers(given.span.frames, needed)) return given;
        const Signal copy = allocate(given.rows, needed, runs_on_gpu(stage));
        convert(given, copy);
        return copies_[copy_count_++] = copy;
    }

    /// Output before that of `out` is computed, but not written.
    void run(const ClipRanges::Stage& stage, const Signal& in, const Signal& side,
             const Signal& out, FrameRange frames, std::byte* state = nullptr,
             const std::byte* state_from = nullptr) {
        if (steps_ == nullptr || frames.size() <= 0) return;
        const StageTraits& traits = stage.traits();
        const FrameRange written{std::max(frames.begin, out.span.frames.begin), frames.end};
        const StageJob job{
            .stage = stage.stage,
            .in = traits.pads_input() ? in.span : in.span.part(0, stage.input_needed(frames)),
            .out = out.span.part(0, written),
            .instances = in.rows / traits.inputs,
            .state = state,
            .side = side.span,
            .clip_frames = stage.input_frames,
            .idle_frames = std::max<Frames>(stage.idle_end - written.begin, 0),
            .fresh = frames.begin == stage.output_extent.begin,
            .unheard = written.begin - frames.begin};
        add({.job = job, .on_gpu = runs_on_gpu(stage), .state_from = state_from}, in, out,
            stage.input_shift, stage.output_shift);
    }

private:
    void add(ClipStep step, const Signal& in, const Signal& out, Frames in_shift,
             Frames out_shift) {
        step.job.in.frames = shifted(step.job.in.frames, in_shift);
        step.job.out.frames = shifted(step.job.out.frames, out_shift);
        step.from_host = step.on_gpu && !in.on_gpu;
        step.to_host = step.on_gpu && !out.on_gpu;
        steps_->add(step);
    }

    const BatchCall& call_;
    ClipScratch& scratch_;
    StepList* steps_;
    std::pmr::vector<Signal> released_;
    std::array<Signal, 2> copies_;
    std::size_t copy_count_ = 0;
};

}  // namespace

void add_steps(ClipRanges& ranges, const ChainPart& part, const BatchCall& call,
               ClipScratch& scratch, StepList* steps) {
    ranges.select(part.output);
    if (steps != nullptr) steps->begin_sequence();
    const ClipSpan& input = ranges.clip().input.span;
    const std::span<const ClipRanges::Stage> stages = ranges.stages();
    const FrameRange wanted = overlap_of(part.output, part.result.frames);
    // A chain of any usual length needs no allocation for them.
    std::array<std::byte, 24 * sizeof(Signal)> room;
    std::pmr::monotonic_buffer_resource memory{room.data(), room.size(),
                                               std::pmr::new_delete_resource()};
    StepMaker maker{call, scratch, steps, memory};
    std::pmr::vector<Signal> signals{stages.size() + 1, &memory};
    signals.front() = {input.part(part.first_row, input.frames), part.rows, call.input_on_gpu};

    for (std::size_t i = 0; i < stages.size(); ++i) {
        const ClipRanges::Stage& stage = stages[i];
        if (stage.output.size() == 0) continue;
        const StageTraits& traits = stage.traits();
        const std::int64_t rows = ranges.instances(stage, part.rows) * traits.outputs;
        const Signal in = maker.input_for(stage, signals[stage.inputs.main]);
        const Signal side =
            stage.inputs.side < 0 ? Signal{} : maker.input_for(stage, signals[stage.inputs.side]);
        const bool on_gpu = runs_on_gpu(stage), is_last = i + 1 == stages.size();
        const bool delivers = is_last && wanted.size() > 0;
        const Signal result{
            delivers
                ? part.result.part(ranges.instances(stage, part.first_row) * traits.outputs, wanted)
                : ClipSpan{},
            rows, call.result_on_gpu};
        const bool in_place = delivers && can_use(stage, result) &&
                              (covers(wanted, stage.output) ||
                               (traits.starts_itself && wanted.end == stage.output.end));
        Signal& signal = signals[i + 1];
        if (in_place) {
            signal = result;
        } else if (is_last) {
            signal = maker.allocate(rows, stage.output, on_gpu);
        } else {
            // A stage that can reach the host saves its neighbour on the CPU a copy.
            const ClipRanges::Stage& next = *reader_of(static_cast<int>(i) + 1, stages);
            signal =
                maker.allocate(rows, stage.output,
                               on_gpu && (runs_on_gpu(next) || !can_reach(traits, true, false)),
                               traits.computes_in_double && next.traits().computes_in_double);
        }

        const FrameRange frames = stage.output;
        if (!stage.has_state() || part.state == nullptr) {
            maker.run(stage, in, side, signal, frames);
        } else {
            const ClipState::Memory& state = part.state->of_stage(i);
            const Frames middle = ranges.goes_on_after(part.output) ? stage.checkpoint : frames.end;
            maker.run(stage, in, side, signal, {frames.begin, middle}, state.kept);
            maker.run(stage, in, side, signal, {middle, frames.end}, state.spare, state.kept);
        }
        if (delivers && !in_place) maker.convert(signal, result);
        if (is_last) break;
        stage.inputs.for_each([&](int index) {
            if (reader_of(index, stages.subspan(i + 1)) == nullptr)
                maker.release(std::exchange(signals[index], {}));
        });
        maker.release_copies();
    }
}

}  // namespace sincline::detail
