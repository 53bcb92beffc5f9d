#include "gpu/opencl/amp/amps.hpp"

#include <algorithm>

#include "engine/processors/amp/tiles.hpp"

namespace sincline::detail::opencl {
namespace {

static_assert(sizeof(Step) == sizeof(amp::TiledStep) &&
              offsetof(Step, kind) == offsetof(amp::TiledStep, kind) &&
              offsetof(Step, weights) == offsetof(amp::TiledStep, weights) &&
              offsetof(Step, curve) == offsetof(amp::TiledStep, activation) &&
              sizeof(History) == sizeof(amp::History) &&
              sizeof(Header) == sizeof(amp::TiledHeader) && amp::widest_stack == 4);

AmpTask task_of(const amp::Job& job, const amp::ActiveModel& model, const Located& in,
                const Located& out) {
    return {.reset = model.reset && model.run.size() > 0,
            .in = in.audio,
            .out = out.audio,
            .heard = span_of(job.heard),
            .run = span_of(model.run),
            .output = span_of(job.output),
            .state = find(model.state).in_units_of<float>(),
            .state_stride = static_cast<i64>(model.state_stride / sizeof(float)),
            .memory = job.memory,
            .inputs = static_cast<u32>(job.inputs),
            .outputs = static_cast<u32>(job.outputs),
            .input_gain = model.input_gain,
            .output_gain = model.output_gain,
            .offset = job.offset};
}

Located locate_rows(const Rows& rows, Frames end, int count) {
    return locate(
        ClipSpan{rows.data, {rows.origin, end}, rows.row_stride, rows.frame_stride, rows.type},
        count);
}

}  // namespace

std::vector<std::uint16_t> halves_of(const HostMemory& network) {
    std::vector<std::uint16_t> halves(network.size() / sizeof(float));
    std::ranges::transform(std::span{network.as<float>(), halves.size()}, halves.begin(),
                           Float16Codec::encode<float>);
    return halves;
}

void amplify(Context& context, cl_command_queue queue, const amp::Job& job, const Ring& in,
             const Ring& out) {
    const Located from = locate(in), to = locate(out);
    const u32 models = job.models[1].run.size() > 0 ? 2 : 1;
    for (u32 v = 0; v < models && job.output.size() > 0; ++v) {
        const amp::ActiveModel& model = job.models[v];
        AmpTask task = task_of(job, model, from, to);
        if (models == 2) task.fade = {job.fade.begin, job.fade.size(), 1, v};
        const DeviceBuffer* network = find(model.tiles).buffer;
        context.run(queue, amp_kernel, task, job.instances,
                    {.b = network->converted ? network->converted.get() : network,
                     .w = from.buffer,
                     .x = to.buffer,
                     .y = network,
                     .z = find(model.state).buffer},
                    matrix_precision(context));
    }
}

void amplify(const Stream& stream, std::span<const amp::ClipJob> clips) {
    if (clips.empty()) return;
    const Precision precision = matrix_precision(stream.context);
    const Limits& limits = stream.context.limits();
    // The networks travel with the jobs, so no model has to outlive the call.
    struct Copy {
        std::shared_ptr<DeviceBuffer> network, matrices;
    };
    std::map<const amp::Network*, Copy> copies;
    i64 stride = 1;
    for (const amp::ClipJob& clip : clips) {
        const amp::TiledNetwork& tiled = clip.amp.network->tiled;
        require_support(Backend::opencl, tiled.unsupported);
        stride = std::max<i64>(stride, tiled.state_bytes);
        Copy& copy = copies[clip.amp.network.get()];
        if (copy.network) continue;
        copy.network =
            stream.upload<std::byte>({tiled.memory.data(), tiled.memory.size()}, Texels::floats);
        copy.matrices = precision == Precision::halves
                            ? stream.upload<std::uint16_t>(halves_of(tiled.memory), Texels::halves)
                            : copy.network;
    }
    const i64 at_once = groups_at_once(limits, stride);
    const std::vector<amp::Job> jobs = amp::segmented(clips, at_once);
    const auto states =
        stream.scratch(std::min(at_once, amp::items_in(jobs)) * stride, Texels::none);

    // Each pass is sized to fit a launch, so the list has no need to cut it.
    TaskList list{amp_clip_kernel};
    for (const amp::Pass& pass : amp::passes_of(jobs, at_once, limits.budget.per_worker())) {
        for (i64 slot = 0; slot < pass.items; ++slot) {
            const i64 item = pass.first_item + slot;
            amp::Job job = amp::job_of(jobs.data(), std::ssize(jobs), item);
            job.select(item - job.first_item, states->address + slot * stride);
            job.slice(pass.frames);
            if (job.models[0].run.size() == 0) continue;
            const Copy& copy = copies[job.models[0].network];
            const Located in = locate_rows(job.in, job.heard.end, job.inputs),
                          out = locate_rows(job.out, job.output.end, job.outputs);
            list.add(task_of(job, job.models[0], in, out), 1, 0,
                     {.b = copy.matrices.get(),
                      .w = in.buffer,
                      .x = out.buffer,
                      .y = copy.network.get(),
                      .z = states.get()});
        }
        list.launch(stream, precision);
    }
}

}  // namespace sincline::detail::opencl
