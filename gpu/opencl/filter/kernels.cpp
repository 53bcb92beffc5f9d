#include "gpu/opencl/filter/kernels.hpp"

#include "gpu/opencl/filter/sources.hpp"

namespace sincline::detail::opencl {
namespace {

using namespace filter;

#include "gpu/opencl/filter/tasks.h"

constexpr int filter_items = 64;

void define_macros(Macros& macros) {
    macros.define("filter_items", filter_items);
    macros.define("filter_function", std::string{});
    macros.define("filter_global", std::string{"global"});
    macros.define("filter_mad", std::string{"MAD"});
}

extern const ProgramSpec program;
constexpr Kernel<LiveFilterTask> live_kernel{program, "filter_live"};
constexpr Kernel<ClipFilterTask> clip_kernel{program, "filter_clips"};
constinit const ProgramSpec program{
    .texts = {filter_sources::section_h, filter_sources::state_h, filter_sources::float_steps_h,
              filter_sources::scan_h, filter_sources::tasks_h, filter_sources::filter_cl},
    .kernels = {&live_kernel, &clip_kernel},
    .macros = define_macros};

/// Only the coefficients of changed parameters are computed in it.
Precision best_precision(const Context& context) {
    return context.limits().doubles ? Precision::doubles : Precision::floats;
}

void run(Context& context, cl_command_queue queue, const StageIo& io, const StageState& state) {
    if (io.output_range.size() == 0) return;
    const auto& plan = static_cast<const FilterPlan&>(*state.now.plan);
    const StatefulJob job = StatefulPlan::job(io, state);
    const Located in = locate(io.history), out = locate(io.output),
                  parameters = locate(state.parameters);
    const Place memory = find(job.to), from = find(job.from),
                checkpoints = find(job.checkpoints.data);
    const Design& design = plan.design();
    const auto [octaves, q, db] = plan.initial_values();
    LiveFilterTask task{.rows = static_cast<u32>(job.instances),
                        .in = in.audio,
                        .out = out.audio,
                        .parameters = parameters.audio,
                        .heard = span_of(job.heard),
                        .output = span_of(job.output),
                        .begin = job.begin,
                        .state = memory.in_units_of<FilterState>(),
                        .from = from.in_units_of<FilterState>(),
                        .checkpoints = checkpoints.in_units_of<FilterState>(),
                        .fresh = job.from == nullptr,
                        .from_checkpoint = job.from != job.to,
                        .checkpoint_shift = static_cast<u32>(job.checkpoints.shift),
                        .checkpoint_mask = job.checkpoints.mask,
                        .kind = design.kind,
                        .moving = job.parameters.data != nullptr ? design.parameters : 0,
                        .values = {octaves, q, db},
                        .initial_values = {octaves, q, db},
                        .initial = plan.scan().section};
    if (task.moving == 0) std::copy_n(job.values, std::size(task.values), task.values);
    double rest = design.cycles;
    for (float& part : task.cycles) rest -= part = static_cast<float>(rest);
    context.run(queue, live_kernel, task, divide_up(job.instances, filter_items),
                {.a = parameters.buffer,
                 .w = in.buffer,
                 .x = out.buffer,
                 .y = memory.buffer,
                 .z = checkpoints.buffer},
                best_precision(context));
}

class Clips final : public StageKernel {
public:
    explicit Clips(const BatchSetup& setup) : setup_{setup} {}

    void run(std::span<const StageJob> jobs, const ClipContext& where) override {
        const Stream stream = setup_.on(where.stream);
        i64 all = 0;
        for (const StageJob& job : jobs) all += scratch_of(job);
        const auto scratch = stream.scratch(all * sizeof(Integrators), Texels::none);
        for (const ScanPass pass : scan_passes(jobs)) {
            TaskList list{clip_kernel};
            i64 used = 0;
            for (const StageJob& job : jobs) {
                add(list, job, pass, *scratch, used);
                used += scratch_of(job);
            }
            list.launch(stream, best_precision(setup_.context));
        }
    }

private:
    static void add(TaskList<ClipFilterTask>& list, const StageJob& job, ScanPass pass,
                    const DeviceBuffer& scratch, i64 used) {
        const Located in = locate(job.in, job.instances), out = locate(job.out, job.instances);
        const Place state = find(job.state);
        const i64 threads = pass.row_threads(scan_span_of(job));
        list.add({.rows = static_cast<u32>(job.instances),
                  .in = in.audio,
                  .out = out.audio,
                  .heard = span_of(job.in.frames),
                  .output = span_of(job.out.frames),
                  .span = scan_span_of(job),
                  .scratch = used,
                  .state = state.offset,
                  .state_stride = static_cast<i64>(job.stage->state_stride()),
                  .fresh = job.fresh,
                  .has_state = job.state != nullptr,
                  .row_threads = static_cast<u32>(threads),
                  .level = static_cast<u32>(pass.level),
                  .down = pass.down,
                  .upper_levels = pass.upper_levels,
                  .filter = static_cast<const FilterPlan&>(StatefulPlan::of(job)).scan()},
                 divide_up(job.instances * threads, filter_items), filter_items * scan_thread_work,
                 {.w = in.buffer, .x = out.buffer, .y = &scratch, .z = state.buffer});
    }

    const BatchSetup& setup_;
};

}  // namespace

constinit const LiveKernel filter_live{program, run, best_precision};

std::unique_ptr<BatchKernel> filter_clips(const BatchSetup& setup) {
    return std::make_unique<Clips>(setup);
}

}  // namespace sincline::detail::opencl
