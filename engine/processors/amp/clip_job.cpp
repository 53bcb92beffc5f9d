#include "engine/processors/amp/clip_job.hpp"

#include <algorithm>
#include <functional>

#include "engine/core/ratio.hpp"
#include "engine/device/launch_budget.hpp"

namespace sincline::detail::amp {

Job job_for(const ClipJob& clip) {
    const Network& network = *clip.amp.network;
    return {.in = Rows::of(clip.in),
            .out = Rows::of(clip.out),
            .heard = clip.in.frames,
            .output = clip.out.frames,
            .models = {{.network = &network,
                        .reset = true,
                        .input_gain = clip.amp.input_gain,
                        .output_gain = clip.amp.output_gain}},
            .inputs = network.cpu.inputs(),
            .outputs = network.cpu.outputs(),
            .instances = clip.instances,
            .warm_up = network.recurrent ? 0 : network.window - 1,
            .memory = network.recurrent ? 0 : network.window};
}

std::vector<Job> segmented(std::span<const ClipJob> clips, std::int64_t workers) {
    std::vector<Job> jobs;
    Frames window = 1;
    for (const ClipJob& clip : clips) {
        window = std::max(window, clip.amp.network->window);
        jobs.push_back(job_for(clip));
    }
    // Items that run together are then of about one length.
    std::ranges::sort(jobs, std::greater{}, [](const Job& job) { return job.output.size(); });
    const auto cut = [&](Frames chunks) {
        std::int64_t items = 0;
        for (Job& job : jobs) {
            job.segment_frames = chunks * chunk_frames;
            job.first_item = items;
            items += job.items();
        }
        return items;
    };
    // From where warming up costs 2%, shorten the segments until the last round of them is full.
    Frames longer = std::max<Frames>(window * 50 / chunk_frames, 256);
    Frames shorter = std::max<Frames>(window / 8 / chunk_frames, 4);
    const std::int64_t most = detail::round_up(cut(longer), workers);
    while (shorter < longer) {
        const Frames middle = (shorter + longer) / 2;
        cut(middle) <= most ? longer = middle : shorter = middle + 1;
    }
    cut(longer);
    return jobs;
}

std::vector<Pass> passes_of(std::span<const Job> jobs, std::int64_t workers,
                            std::int64_t most_work) {
    std::vector<Pass> passes;
    in_runs_of(workers, items_in(jobs), [&](std::int64_t first, std::int64_t items) {
        Frames longest = 0;
        std::int64_t frame_work = 256;  // even the least model moves and converts its samples
        const Job* last = &job_of(jobs.data(), std::ssize(jobs), first + items - 1);
        for (const Job* job = &job_of(jobs.data(), std::ssize(jobs), first); job <= last; ++job) {
            longest =
                std::max(longest, job->warm_up + std::min(job->segment_frames, job->output.size()));
            frame_work = std::max<std::int64_t>(
                frame_work, job->models[0].network->tiled.memory.size() / sizeof(float));
        }
        // Fewer frames would take a warp no less time.
        constexpr Frames least = 16;
        const Frames fit = std::max(most_work / frame_work, least);
        in_runs_of(fit - fit % (fit < chunk_frames ? least : chunk_frames), longest,
                   [&](Frames begin, Frames frames) {
                       passes.push_back(
                           {first, items, {begin, begin + frames}, begin + frames == longest});
                   });
    });
    return passes;
}

}  // namespace sincline::detail::amp
