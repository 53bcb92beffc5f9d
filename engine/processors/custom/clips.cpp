#include "engine/processors/custom/clips.hpp"

#include <algorithm>

#include "engine/device/launch_budget.hpp"
#include "engine/processors/custom/custom_plan.hpp"

namespace sincline::detail {
namespace custom {

CustomStage::CustomStage(const CustomPlan& plan)
    : ClipStage{{.kind = &custom_kind,
                 .inputs = plan.spec().inputs,
                 .outputs = plan.spec().outputs,
                 .window = plan.spec().history_frames + 1 + plan.spec().lookahead_frames,
                 .lookahead = plan.spec().lookahead_frames,
                 .tail = plan.tail_frames(),
                 .sounds_on = true,
                 .state_bytes = plan.spec().state_bytes,
                 .settling = plan.idle_settling(),
                 .cost = plan.spec().state_bytes > 0 ? 1024 : 8,
                 .always_falls_back = true}},
      plan_{plan} {}

const char* CustomStage::unsupported_on(const Runtime& gpu) const noexcept {
    const char* why = plan_.unsupported_on(gpu.location().backend);
    return why != nullptr ? why : ClipStage::unsupported_on(gpu);
}

void CustomStage::write_initial_state(std::byte* state) const {
    std::copy_n(plan_.constants().data(), plan_.spec().state_bytes, state);
}

void CustomStage::for_each_block(const StageJob& job, const void* constants,
                                 const std::function<void(const CustomBlock&)>& call) {
    // Few enough that even a kernel that walks through them ends before a display's watchdog.
    constexpr Frames most_frames = Frames{1} << 18;
    const CustomPlan& plan = plan_of(job);
    CustomBlock block = plan.block(static_cast<int>(job.instances) * plan.spec().inputs, constants);
    block.states = job.state;
    block.state_stride = static_cast<std::ptrdiff_t>(job.stage->state_stride());
    block.input_stride = job.in.row_stride;
    block.output_stride = job.out.row_stride;
    in_runs_of(most_frames, job.out.frames.size(), [&](Frames first, Frames frames) {
        block.position = job.out.frames.begin + first;
        block.frames = frames;
        block.inputs = job.in.at<float>(0, block.position);
        block.outputs = job.out.at<float>(0, block.position);
        call(block);
    });
}

}  // namespace custom

std::unique_ptr<BatchKernel> cpu_custom_clips(Runtime&) {
    return cpu_stage_kernel([](const StageJob& job) {
        const custom::CustomPlan& plan = custom::CustomStage::plan_of(job);
        custom::CustomStage::for_each_block(job, plan.constants().data(), plan.spec().cpu);
    });
}

}  // namespace sincline::detail
