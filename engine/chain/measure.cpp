#include "engine/chain/measure.hpp"

#include <algorithm>
#include <list>
#include <vector>

#include "engine/chain/joint_step.hpp"
#include "engine/chain/timeline.hpp"
#include "engine/core/os/wait.hpp"

namespace sincline::detail {
namespace {

/// In output frames.
Frames longest_cycle(const Chain& chain, Start start) noexcept {
    Frames cycle = 1;
    for (std::size_t i = 0; i < chain.size(); ++i) {
        const Ratio to_output{chain.out_rate(), chain.timing(i).out_rate};
        const Plan& plan = chain.plan(i);
        const Frames interval = start == Start::checkpoint ? plan.checkpoint_interval() : 0;
        cycle = std::max(cycle, to_output.ceil(std::max(plan.cycle_frames(), interval)));
    }
    return cycle;
}

/// A stream whose steps cost what a real one's would.
struct TimedStream {
    TimedStream(const ChainLoad& work, const std::shared_ptr<Device>& device)
        : frames{work.load.output_frames},
          rings{work.chain, work.load.channels, frames},
          pipeline{
              work.chain, device, rings,
              device->backend() == Backend::cpu ? Pipeline::Feed::direct : Pipeline::Feed::staged},
          timeline{work.chain, rings.ticks()} {
        timeline.restart(0, 0);
    }

    void go_to(Frames step, Start start) noexcept {
        start == Start::warm ? pipeline.pretend_warm(step * frames)
                             : pipeline.restart(step * frames);
        pipeline.clear_checkpoints(nullptr);
        if (start == Start::checkpoint) pipeline.pretend_checkpoints();
    }

    Frames frames;
    HostRings rings;
    Pipeline pipeline;
    Timeline timeline;
};

}  // namespace

double step_seconds(const Chain& chain, const std::shared_ptr<Device>& device, Load load,
                    Start start, double limit_seconds) {
    const ChainLoad only{chain, load};
    return step_seconds({&only, 1}, device, *device->make_queue(false), start, limit_seconds);
}

double step_seconds(std::span<const ChainLoad> loads, const std::shared_ptr<Device>& device,
                    Queue& queue, Start start, double limit_seconds) {
    constexpr int most_tries = 5;
    constexpr double enough_seconds = 0.02;
    constexpr Seconds patience{0.2};

    const bool on_cpu = device->backend() == Backend::cpu;
    std::list<TimedStream> streams;
    std::vector<Pipeline*> pipelines;
    Frames steps = 1;
    for (const ChainLoad& work : loads) {
        pipelines.push_back(&streams.emplace_back(work, device).pipeline);
        steps =
            std::max(steps, divide_up(longest_cycle(work.chain, start), work.load.output_frames));
    }
    const auto time_once = [&](Frames step) {
        for (TimedStream& stream : streams) stream.go_to(step, start);
        const auto began = Clock::now();
        for (TimedStream& stream : streams) stream.pipeline.advance((step + 1) * stream.frames);
        enqueue_together(pipelines, queue);
        if (const char* failure = queue.finish()) throw BackendError{failure};
        const Seconds taken = Clock::now() - began;
        for (const Pipeline* pipeline : pipelines) {
            if (const char* failure = pipeline->failure()) throw BackendError{failure};
        }
        return taken.count();
    };
    const auto first = Clock::now();
    double dearest = 0;
    for (Frames step = 0; step < steps; ++step) {
        for (TimedStream& stream : streams)
            stream.timeline.commit_output((step + 1) * stream.frames);
        double best = HUGE_VAL;
        for (int tries = 0; tries < most_tries && best > dearest; ++tries) {
            best = std::min(best, time_once(step));
            // A load this heavy is not worth repeating. A GPU's first try loads its code.
            if (step == 0 && (tries > 0 || on_cpu) && best > enough_seconds) break;
        }
        dearest = std::max(dearest, best);
        if (dearest >= limit_seconds || Clock::now() - first > patience) break;
    }
    return dearest;
}

std::shared_ptr<Device> faster_device(const Chain& chain, int index, Load load,
                                      double least_cpu_seconds, const char** unsupported) {
    auto cpu = open_device(Backend::cpu);
    const double cpu_seconds = step_seconds(chain, cpu, load, Start::warm);
    if (cpu_seconds < least_cpu_seconds) return cpu;
    const std::optional<Backend> backend = automatic_gpu(index);
    if (!backend) return cpu;
    if (const char* why = chain.unsupported_on(*backend)) {
        if (unsupported != nullptr) *unsupported = why;
        return cpu;
    }
    try {
        auto gpu = open_device(*backend, index);
        return step_seconds(chain, gpu, load, Start::warm) < cpu_seconds ? gpu : cpu;
    } catch (const BackendError&) {
        return cpu;
    }
}

}  // namespace sincline::detail
