#include "gpu/opencl/mix/kernels.hpp"

#include <vector>

#include "gpu/opencl/mix/sources.hpp"

namespace sincline::detail::opencl {
namespace {

#include "gpu/opencl/mix/tasks.h"

constexpr int mixed_frames = 1024;

extern const ProgramSpec mix_program;
constexpr Kernel<MixTask> mix_kernel{mix_program, "mix_channels"};
constinit const ProgramSpec mix_program{
    .texts = {mix_sources::tasks_h, mix_sources::mix_cl},
    .kernels = {&mix_kernel},
    .macros = [](Macros& macros) { macros.define("group_frames", mixed_frames); }};

MixTask mix_task(const MixJob& job, const Audio& in, const Audio& out, const Audio& matrix) {
    return {.rows = static_cast<u32>(job.rows),
            .in = in,
            .out = out,
            .matrix = matrix,
            .frames = span_of(job.frames),
            .inputs = static_cast<u32>(job.inputs),
            .outputs = static_cast<u32>(job.outputs),
            .live = job.live};
}

Audio steady_matrix(i64 first) {
    return {.base = first, .row_stride = 1};
}

i64 mix_groups(const MixJob& job) {
    return job.rows * divide_up(job.frames.size(), mixed_frames);
}

void run_mix(Context& context, cl_command_queue queue, const StageIo& io, const StageState& state) {
    const MixJob job = live_mix_job(io, state);
    const Place constants = job.glides() ? Place{} : find(job.matrix.data);
    const Located in = locate(io.history), out = locate(io.output),
                  matrix = job.glides() ? locate(state.parameters)
                                        : Located{steady_matrix(constants.in_units_of<float>()),
                                                  constants.buffer};
    context.run(queue, mix_kernel, mix_task(job, in.audio, out.audio, matrix.audio),
                mix_groups(job), {.w = in.buffer, .x = out.buffer, .y = matrix.buffer});
}

class MixClips final : public StageKernel {
public:
    explicit MixClips(const BatchSetup& setup) : setup_{setup} {}

    void run(std::span<const StageJob> jobs, const ClipContext& where) override {
        const Stream stream = setup_.on(where.stream);
        std::vector<float> entries;
        for (const StageJob& each : jobs) append_matrix(mix_job(each), entries);
        const auto matrices = stream.upload<float>(entries);
        TaskList list{mix_kernel};
        i64 first = 0;
        for (const StageJob& each : jobs) {
            const MixJob job = mix_job(each);
            const Located in = locate(each.in, each.instances * job.inputs),
                          out = locate(each.out, job.rows);
            list.add(mix_task(job, in.audio, out.audio, steady_matrix(first)), mix_groups(job),
                     work_to_load(mixed_frames, 2 * job.inputs),
                     {.w = in.buffer, .x = out.buffer, .y = matrices.get()});
            first += job.entries();
        }
        list.launch(stream);
    }

private:
    const BatchSetup& setup_;
};

}  // namespace

constinit const LiveKernel mix_live{mix_program, run_mix};

std::unique_ptr<BatchKernel> mix_clips(const BatchSetup& setup) {
    return std::make_unique<MixClips>(setup);
}

}  // namespace sincline::detail::opencl
