#include "engine/chain/measure.hpp"

#include <algorithm>

#include "engine/chain/pipeline.hpp"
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

}  // namespace

double step_seconds(const Chain& chain, const std::shared_ptr<Device>& device, Load load,
                    Start start, double limit_seconds) {
    constexpr int most_tries = 5;
    constexpr double enough_seconds = 0.02;
    constexpr Seconds patience{0.2};

    const HostRings rings{chain, load.channels, load.output_frames};
    const bool on_cpu = device->backend() == Backend::cpu;
    Pipeline pipeline{chain, device, rings,
                      on_cpu ? Pipeline::Feed::direct : Pipeline::Feed::staged};
    const auto queue = device->make_queue(false);
    Timeline timeline{chain, rings.ticks()};
    timeline.restart(0, 0);
    const Frames cycle = longest_cycle(chain, start);
    const auto first = Clock::now();
    double dearest = 0;
    for (Frames at = 0; at < cycle; at += load.output_frames) {
        const Frames end = at + load.output_frames;
        timeline.commit_output(end);
        double best = HUGE_VAL;
        for (int tries = 0; tries < most_tries && best > dearest; ++tries) {
            start == Start::warm ? pipeline.pretend_warm(at) : pipeline.restart(at);
            pipeline.clear_checkpoints(nullptr);
            if (start == Start::checkpoint) pipeline.pretend_checkpoints();
            const auto began = Clock::now();
            if (const char* failure = pipeline.run(end, *queue)) throw BackendError{failure};
            best = std::min(best, Seconds{Clock::now() - began}.count());
            // A load this heavy is not worth repeating. A GPU's first try loads its code.
            if (at == 0 && (tries > 0 || on_cpu) && best > enough_seconds) break;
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
