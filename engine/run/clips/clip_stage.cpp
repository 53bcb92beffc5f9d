#include "engine/run/clips/clip_stage.hpp"

#include <algorithm>
#include <vector>

#include "engine/core/parallel.hpp"

namespace sincline::detail {

void ClipStage::run(std::span<const StageJob> jobs, const ClipContext& context) const {
    static_cast<StageKernel&>(context.runtime->clip_kernel(*traits_.kind)).run(jobs, context);
}

const char* ClipStage::unsupported_on(const Runtime& gpu) const noexcept {
    return gpu.has_clip_kernel(*traits_.kind) ? nullptr : "a processor has no kernel for that GPU";
}

FrameRange ClipStage::output_reached(FrameRange input) const {
    return {input.begin - traits_.lookahead,
            input.end + std::max(traits_.window - 1 - traits_.lookahead, traits_.tail)};
}

FrameRange ClipStage::input_heard(FrameRange output) const {
    return {output.begin + traits_.lookahead + 1 - traits_.window, output.end + traits_.lookahead};
}

void for_each_instance(std::span<const StageJob> jobs, const ClipContext& context,
                       const std::function<void(const StageJob&)>& work, int together) {
    // Fewer samples of plain arithmetic take less than starting a thread.
    static constexpr std::int64_t thread_samples = 1 << 19;
    static constexpr Frames task_frames = 1 << 16;
    const auto has_state = [](const StageJob& job) { return job.stage->traits().state_bytes != 0; };
    const auto frames_of = [&](const StageJob& job) {
        return has_state(job) ? job.out.frames.size()
                              : std::max(task_frames, 16 * job.stage->traits().window);
    };
    std::int64_t instances = 0, samples = 0;
    for (const StageJob& job : jobs) {
        instances += job.instances;
        samples += job.instances * job.out.frames.size() * job.stage->traits().cost;
    }
    const auto threads = std::clamp<std::int64_t>(samples / thread_samples, 1, context.threads);
    const auto width = std::clamp<std::int64_t>(instances / threads, 1, together);
    std::vector<std::int64_t> first_tasks;
    first_tasks.reserve(jobs.size());
    std::int64_t tasks = 0;
    for (const StageJob& job : jobs) {
        first_tasks.push_back(tasks);
        tasks += divide_up(job.instances, width) * divide_up(job.out.frames.size(), frames_of(job));
    }
    parallel_for(tasks, static_cast<int>(threads), [&](std::int64_t task, int) {
        const auto index = std::ranges::upper_bound(first_tasks, task) - first_tasks.begin() - 1;
        const StageJob& job = jobs[index];
        const auto [stretch, group] =
            divide(task - first_tasks[index], divide_up(job.instances, width));
        const std::int64_t first = group * width;
        const Frames begin = job.out.frames.begin + stretch * frames_of(job);
        const FrameRange output{begin, std::min(begin + frames_of(job), job.out.frames.end)};
        work(job.part({first, std::min(width, job.instances - first), output}, *context.runtime));
    });
}

std::unique_ptr<BatchKernel> cpu_stage_kernel(void (*work)(const StageJob&)) {
    struct Kernel final : StageKernel {
        void run(std::span<const StageJob> jobs, const ClipContext& context) override {
            for_each_instance(jobs, context, each);
        }
        void (*each)(const StageJob&) = nullptr;
    };
    auto kernel = std::make_unique<Kernel>();
    kernel->each = work;
    return kernel;
}

StageJob StageJob::part(const ClipPart& wanted, const Runtime& runtime) const {
    const StageTraits& traits = stage->traits();
    const FrameRange needed =
        stage->input_needed({wanted.output.begin - unheard, wanted.output.end}, runtime);
    StageJob job = *this;
    job.in = in.part(wanted.first * traits.inputs, nearest(needed, in.frames));
    job.out = out.part(wanted.first * traits.outputs, wanted.output);
    job.instances = wanted.instances;
    if (state != nullptr) job.state += wanted.first * stage->state_stride();
    if (side.data != nullptr)
        job.side = side.part(wanted.first * traits.side_inputs, nearest(needed, side.frames));
    return job;
}

}  // namespace sincline::detail
