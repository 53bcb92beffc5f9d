#include "engine/processors/amp/clip_stage.hpp"

#include <vector>

#include "engine/processors/amp/cpu_job.hpp"
#include "engine/processors/amp/kernels.hpp"

namespace sincline::detail::amp {
namespace {

/// No table has it, since only the CPU runs it. Its jobs never share a launch with the others.
constexpr Kind recurrent_amp_kind{"a recurrent amp"};

/// A recurrent network's state is followed by a byte that says whether it has met a bad sample.
StageTraits traits_of(const Network& network) {
    return {.kind = network.recurrent ? &recurrent_amp_kind : &amp_kind,
            .inputs = network.cpu.inputs(),
            .outputs = network.cpu.outputs(),
            .window = network.recurrent ? 1 : network.window,
            .has_offset = true,
            .state_bytes = network.recurrent ? network.cpu.state_bytes() + 1 : 0,
            .settling = network.recurrent ? 1 : 0,  // which tells it the offset
            .cost = 1024,
            .any_layout = true,
            .period = Ratio{}};
}

}  // namespace

AmpStage::AmpStage(const Amp& amp) : ClipStage{traits_of(*amp.network)}, amp_{amp} {}

void AmpStage::run(std::span<const StageJob> jobs, const ClipContext& context) const {
    const auto clip_of = [](const StageJob& job) {
        return ClipJob{static_cast<const AmpStage&>(*job.stage).amp_, job.in, job.out,
                       job.instances};
    };
    if (amp_.network->recurrent) {
        const auto play = [&](const StageJob& job) {
            play_on_from(clip_of(job), job.state, job.stage->state_stride(), job.fresh,
                         job.out.frames.begin + job.idle_frames);
        };
        return for_each_instance(jobs, context, play, most_together);
    }
    std::vector<ClipJob> clips;
    clips.reserve(jobs.size());
    for (const StageJob& job : jobs) clips.push_back(clip_of(job));
    context.runtime->clip_kernel<AmpClipKernel>().run(clips, context.threads, context.stream);
}

const char* AmpStage::unsupported_on(const Runtime& gpu) const noexcept {
    const char* why = amp_.network->unsupported_on(gpu.location().backend);
    return why ? why : ClipStage::unsupported_on(gpu);
}

}  // namespace sincline::detail::amp
