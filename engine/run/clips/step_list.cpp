#include "engine/run/clips/step_list.hpp"

#include <algorithm>
#include <tuple>

#include "engine/run/clips/host_pipe.hpp"

namespace sincline::detail {

void StepList::run(const BatchCall& call) {
    const auto launch_of = [](const ClipStep& step) {
        return std::tuple{step.job.stage->traits().kind, step.on_gpu, step.from_host, step.to_host};
    };
    jobs_.reserve(sequences_.size());
    while (!sequences_.empty()) {
        // The longest sequence leads, so that shorter ones wait to share its launches.
        const Sequence longest = *std::ranges::max_element(sequences_, {}, &Sequence::left);
        if (longest.left() == 0) break;
        const ClipStep& lead = steps_[longest.next];
        ClipContext context = call.context(lead.on_gpu);
        context.from_host = lead.from_host;
        context.to_host = lead.to_host;
        jobs_.clear();
        for (Sequence& sequence : sequences_) {
            if (sequence.left() == 0 || launch_of(steps_[sequence.next]) != launch_of(lead))
                continue;
            const ClipStep& step = steps_[sequence.next++];
            const StageJob& job = jobs_.emplace_back(step.job);
            if (step.state_from == nullptr) continue;
            context.runtime->copy(job.state, step.state_from,
                                  job.instances * job.stage->state_stride(), call.stream);
        }
        const ClipStage& stage = *lead.job.stage;
        const bool piped =
            (lead.from_host || lead.to_host) && stage.traits().host_data == HostData::piped;
        piped ? run_through_pipe(jobs_, context) : stage.run(jobs_, context);
    }
    steps_.clear();
    sequences_.clear();
}

}  // namespace sincline::detail
