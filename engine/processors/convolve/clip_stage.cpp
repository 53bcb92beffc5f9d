#include "engine/processors/convolve/clip_stage.hpp"

#include <memory>
#include <utility>

#include "engine/processors/convolve/kernels.hpp"
#include "engine/processors/convolve/wave_runner.hpp"
#include "engine/run/clips/host_pipe.hpp"
#include "engine/run/clips/layout.hpp"

namespace sincline::detail {
namespace {

StageTraits traits_of(int inputs, int outputs, std::size_t paths, Frames taps, Frames latency) {
    return {.kind = &convolve_kind,
            .inputs = inputs,
            .outputs = outputs,
            .window = taps,
            .lookahead = latency,
            .tail = taps - latency - 1,
            .cost = 1 + static_cast<int>(paths / outputs),
            .any_layout = true,
            // Taps on the host travel with each wave anyway, and the audio shares that copy.
            .host_data = HostData::direct,
            .period = Ratio{},
            .suits_graphs = true};
}

}  // namespace

ConvolveStage::ConvolveStage(const Response& response)
    : ClipStage{traits_of(response.inputs(), response.outputs(), response.paths().size(),
                          response.frames(), response.latency_frames())},
      paths_{response.paths()} {}

ConvolveStage::ConvolveStage(const ArrayView& taps, int inputs, std::vector<Wire> wires)
    : ClipStage{traits_of(inputs, wires.back().output + 1, wires.size(), taps.frames, 0)},
      taps_{&taps},
      wires_{std::move(wires)} {}

void ConvolveStage::run(std::span<const StageJob> jobs, const ClipContext& context) const {
    auto& kernel = context.runtime->clip_kernel<ConvolveClipKernel>();
    const bool crosses = !context.runtime->is_host() && (context.from_host || context.to_host);
    std::unique_ptr<WaveRunner> runner;
    std::vector<ConvolveJob> direct;
    std::vector<StageJob> piped;
    for (const StageJob& job : jobs) {
        const auto& stage = static_cast<const ConvolveStage&>(*job.stage);
        const StageTraits& traits = stage.traits();
        ConvolveJob one{.inputs = static_cast<int>(traits.inputs),
                        .outputs = static_cast<int>(traits.outputs),
                        .longest_taps = traits.window,
                        .clip_frames = job.clip_frames,
                        .paths = stage.paths_,
                        .array = stage.taps_,
                        .wires = stage.wires_};
        const bool is_direct = kernel.sums_directly(one);
        if (is_direct && crosses) {
            piped.push_back(job);
            continue;
        }
        if (!is_direct && !runner) runner = std::make_unique<WaveRunner>(context);
        for (std::int64_t instance = 0; instance < job.instances; ++instance) {
            one.in = job.in.part(instance * traits.inputs, job.in.frames);
            one.out = job.out.part(instance * traits.outputs, job.out.frames);
            one.out.frames = shifted(one.out.frames, traits.lookahead);
            is_direct ? direct.push_back(one) : runner->add(one);
        }
    }
    if (runner) runner->finish();
    if (!direct.empty()) kernel.run_directly(direct, context);
    // The taps may lie on the device, and still be in the making.
    if (!piped.empty()) run_through_pipe(piped, context, true);
}

FrameRange ConvolveStage::input_needed(FrameRange output, const Runtime& runtime) const {
    const int block = runtime.clip_kernel<ConvolveClipKernel>().block_frames(traits().window);
    const FrameRange blocks = blocks_of(shifted(output, traits().lookahead), block);
    return {(blocks.begin - divide_up(traits().window, block)) * block, blocks.end * block};
}

}  // namespace sincline::detail
