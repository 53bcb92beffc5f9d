#include "gpu/opencl/branches/kernels.hpp"

#include "gpu/opencl/branches/sources.hpp"

namespace sincline::detail::opencl {
namespace {

#include "gpu/opencl/branches/tasks.h"

constexpr int group_frames = 1024;

extern const ProgramSpec join_program;
constexpr Kernel<JoinTask> join_kernel{join_program, "join"};
constinit const ProgramSpec join_program{
    .texts = {branches_sources::tasks_h, branches_sources::join_cl},
    .kernels = {&join_kernel},
    .macros = [](Macros& macros) { macros.define("group_frames", group_frames); }};

struct Join {
    Join(const JoinJob& job, const Located& in, const Located& side, const Located& out)
        : task{.rows = static_cast<u32>(job.rows),
               .in = in.audio,
               .side = side.audio,
               .out = out.audio,
               .in_heard = span_of(job.in_heard),
               .side_heard = span_of(job.side_heard),
               .frames = span_of(job.frames),
               .share = static_cast<u32>(job.share),
               .multiplies = job.multiplies,
               .live = job.live},
          groups{job.rows * divide_up(job.frames.size(), group_frames)},
          bindings{.w = in.buffer, .x = out.buffer, .y = side.buffer} {}

    JoinTask task;
    i64 groups;
    Bindings bindings;
};

void run(Context& context, cl_command_queue queue, const StageIo& io, const StageState& state) {
    const Join join{live_join_job(io, state), locate(io.history),
                    io.side.data != nullptr ? locate(io.side) : Located{}, locate(io.output)};
    context.run(queue, join_kernel, join.task, join.groups, join.bindings);
}

class Clips final : public StageKernel {
public:
    explicit Clips(const BatchSetup& setup) : setup_{setup} {}

    void run(std::span<const StageJob> jobs, const ClipContext& where) override {
        TaskList list{join_kernel};
        for (const StageJob& each : jobs) {
            const JoinJob job = join_job(each);
            const Join join{
                job, locate(each.in, job.rows),
                each.side.data != nullptr ? locate(each.side, each.instances) : Located{},
                locate(each.out, job.rows)};
            list.add(join.task, join.groups, work_to_load(group_frames, 2), join.bindings);
        }
        list.launch(setup_.on(where.stream));
    }

private:
    const BatchSetup& setup_;
};

}  // namespace

constinit const LiveKernel join_live{join_program, run};

std::unique_ptr<BatchKernel> join_clips(const BatchSetup& setup) {
    return std::make_unique<Clips>(setup);
}

}  // namespace sincline::detail::opencl
