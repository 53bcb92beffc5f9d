#include "engine/processors/amp/recurrent.hpp"

#include <algorithm>

#include "engine/chain/checkpoints.hpp"
#include "engine/processors/amp/amp_plan.hpp"
#include "engine/processors/amp/cpu_job.hpp"

namespace sincline::detail::amp {
namespace {

/// Gives a cold model its last checkpoint, or else says where it must settle from.
void resume(ActiveModel& model, const LoadedPlan& loaded, Frames life_begin, const StageIo& io,
            const StageState& state) noexcept {
    const auto [frame, saved] = loaded.checkpoints->start_for(io.output_range.begin, state.first);
    const CpuNetwork& cpu = model.network->cpu;
    if (saved == nullptr) {
        const Frames settling =
            loaded.plan->tail_frames() + 1 - loaded.checkpoints->interval() + state.run_in;
        // One idle frame tells what to settle on.
        model.run.begin = std::max({frame - settling, std::min(state.idle - 1, frame), life_begin});
        return;
    }
    model.run.begin = frame;
    model.reset = false;
    for (int i = 0; i < io.history.channels / cpu.inputs(); ++i) {
        cpu.reset(model.state + i * model.state_stride);
        cpu.resume(model.state + i * model.state_stride, saved + i * cpu.checkpoint_bytes());
    }
}

}  // namespace

void play_with_checkpoints(const StageIo& io, const StageState& state) noexcept {
    const LoadedPlan* const plans[] = {&state.now, &state.next};
    // In parts that end where a checkpoint is due.
    StageIo part = io;
    StageState going = state;
    for (FrameRange& range = part.output_range; range.begin < io.output_range.end;
         range.begin = range.end) {
        range.end = io.output_range.end;
        for (const LoadedPlan* plan : plans) {
            if (const Checkpoints* saved = plan->checkpoints)
                range.end = std::min(range.end, saved->floor(range.begin) + saved->interval());
        }
        Job work = AmpPlan::job(part, going);
        for (int m = 0; m < 2; ++m) {
            ActiveModel& model = work.models[m];
            if (plans[m]->checkpoints == nullptr || model.run.size() == 0) continue;
            if (going.cold) {
                resume(model, *plans[m], m == 0 ? long_ago : state.swap_start, part, going);
            } else {
                // Before the input starts too, so that the bits do not depend on the parts.
                model.reset = m == 1 && range.begin <= state.swap_start;
            }
        }
        play_on_cpu(work, state.idle);
        going.cold = false;
        for (int m = 0; m < 2; ++m) {
            const ActiveModel& model = work.models[m];
            if (plans[m]->checkpoints == nullptr || !model.runs_at(range.end - 1)) continue;
            std::byte* saved = plans[m]->checkpoints->save_at(range.end, range);
            const CpuNetwork& cpu = model.network->cpu;
            for (std::int64_t i = 0; saved != nullptr && i < work.instances; ++i)
                cpu.save(model.state + i * model.state_stride, saved + i * cpu.checkpoint_bytes());
        }
    }
}

}  // namespace sincline::detail::amp
