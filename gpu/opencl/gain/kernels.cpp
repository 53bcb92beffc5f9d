#include "gpu/opencl/gain/kernels.hpp"

#include "gpu/opencl/gain/sources.hpp"

namespace sincline::detail::opencl {
namespace {

#include "gpu/opencl/gain/tasks.h"

constexpr int group_frames = 1024;

extern const ProgramSpec gain_program;
constexpr Kernel<GainTask> gain_kernel{gain_program, "gain"};
constinit const ProgramSpec gain_program{
    .texts = {gain_sources::tasks_h, gain_sources::gain_cl},
    .kernels = {&gain_kernel},
    .macros = [](Macros& macros) { macros.define("group_frames", group_frames); }};

GainTask task_of(const Located& in, const Located& out, FrameRange frames, i64 rows) {
    return {.rows = static_cast<u32>(rows),
            .in = in.audio,
            .out = out.audio,
            .frames = span_of(frames)};
}

i64 groups_of(const GainTask& task) {
    return task.rows * divide_up(task.frames.end - task.frames.begin, group_frames);
}

void run(Context& context, cl_command_queue queue, const StageIo& io, const StageState& state) {
    const Located in = locate(io.history), out = locate(io.output),
                  factors = locate(state.parameters);
    GainTask task = task_of(in, out, io.output_range, io.history.channels);
    task.factors = factors.audio;
    task.live = 1;
    context.run(queue, gain_kernel, task, groups_of(task),
                {.w = in.buffer, .x = out.buffer, .y = factors.buffer});
}

class Clips final : public StageKernel {
public:
    explicit Clips(const BatchSetup& setup) : setup_{setup} {}

    void run(std::span<const StageJob> jobs, const ClipContext& where) override {
        const Stream stream = setup_.on(where.stream);
        TaskList list{gain_kernel};
        for (const StageJob& job : jobs) {
            const Located in = locate(job.in, job.instances), out = locate(job.out, job.instances);
            GainTask task = task_of(in, out, job.out.frames, job.instances);
            task.factor = gain_job(job).factor;
            list.add(task, groups_of(task), work_to_load(group_frames, 1),
                     {.w = in.buffer, .x = out.buffer});
        }
        list.launch(stream);
    }

private:
    const BatchSetup& setup_;
};

}  // namespace

constinit const LiveKernel gain_live{gain_program, run};

std::unique_ptr<BatchKernel> gain_clips(const BatchSetup& setup) {
    return std::make_unique<Clips>(setup);
}

}  // namespace sincline::detail::opencl
