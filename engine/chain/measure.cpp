#include "engine/chain/measure.hpp"

#include <algorithm>
#include <limits>

#include "engine/chain/pipeline.hpp"
#include "engine/chain/timeline.hpp"
#include "engine/core/wait.hpp"

namespace sincline::detail {

double step_seconds(const Chain& chain, const std::shared_ptr<Device>& device, Load load,
                    Start start) {
    constexpr int most_steps = 5;
    constexpr double enough_seconds = 0.02;

    const HostRings rings{chain, load.channels, load.output_frames};
    const bool on_cpu = device->backend() == Backend::cpu;
    Pipeline pipeline{chain, device, rings,
                      on_cpu ? Pipeline::Feed::direct : Pipeline::Feed::staged};
    const auto queue = device->make_queue(false);
    Timeline timeline{chain, rings.ticks()};
    timeline.restart(0, 0);
    pipeline.pretend_warm(0);
    double best = std::numeric_limits<double>::infinity();
    for (int step = 0; step < most_steps; ++step) {
        if (start == Start::cold) pipeline.restart(0);
        const Frames end = pipeline.position() + load.output_frames;
        timeline.commit_output(end);
        const auto began = Clock::now();
        if (const char* failure = pipeline.run(end, *queue)) throw BackendError{failure};
        best = std::min(best, std::chrono::duration<double>{Clock::now() - began}.count());
        if ((step > 0 || on_cpu) && best > enough_seconds) break;
    }
    return best;
}

std::shared_ptr<Device> faster_device(const Chain& chain, int index, Load load,
                                      double least_cpu_seconds) {
    auto cpu = open_device(Backend::cpu);
    const double cpu_seconds = step_seconds(chain, cpu, load, Start::warm);
    if (cpu_seconds < least_cpu_seconds) return cpu;
    try {
        auto gpu = open_device(Backend::cuda, index);
        return step_seconds(chain, gpu, load, Start::warm) < cpu_seconds ? gpu : cpu;
    } catch (const BackendError&) {
        return cpu;
    }
}

}  // namespace sincline::detail
