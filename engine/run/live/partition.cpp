#include "engine/run/live/partition.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/run/live/engine_loads.hpp"

namespace sincline {
namespace detail {
namespace {

std::string in_microseconds(Seconds time) {
    return std::to_string(std::llround(time.count() * 1e6)) + " us";
}

int needed_by_engines(const std::shared_ptr<Device>& device, Partitioner& partitioner) {
    const std::vector<EngineLoad> loads = loads_on(*device);
    if (loads.empty()) {
        throw ConfigError{
            "no engine runs on this GPU, so there is no load to measure; make the engines first, "
            "or give keep"};
    }
    std::vector<ChainLoad> work;
    work.reserve(loads.size());
    for (const EngineLoad& load : loads) work.push_back(load.work);
    const auto time_on = [&](const std::unique_ptr<Queue>& queue) {
        return Seconds{step_seconds(work, device, *queue, Start::warm)};
    };
    // One worker serves them all, so the shortest block is everyone's deadline.
    const Seconds block = std::ranges::min_element(loads, {}, &EngineLoad::block)->block;
    const Seconds on_all = time_on(device->make_queue(false));
    const int needed = fewest_that_keep_up(partitioner.choices(), block, on_all, [&](int kept) {
        return time_on(partitioner.make_queue(kept));
    });
    // A resident kernel holds up to a quarter of the GPU, which launches then cannot use.
    const bool resident = std::ranges::any_of(loads, &EngineLoad::resident);
    return needed + (resident ? partitioner.multiprocessors() / 4 : 0);
}

}  // namespace

int fewest_that_keep_up(std::span<const int> choices, Seconds block, Seconds on_all,
                        const std::function<Seconds(int)>& step) {
    // The other half is for a model that lowers the clock and takes memory bandwidth, and for
    // catching up. Where the host's work takes longer than that, more multiprocessors cannot help.
    const Seconds limit = std::max(block / 2, on_all * 1.1);
    const auto too_slow = [&](int kept) { return step(kept) > limit; };
    const auto found =
        limit < block ? std::ranges::partition_point(choices, too_slow) : choices.end();
    if (found != choices.end()) return *found;
    throw ConfigError{"the engines take " + in_microseconds(on_all) + " for a block of " +
                      in_microseconds(block) +
                      " on the whole GPU, which leaves none of it for a model; pause any other "
                      "work on it, lighten their load, or give keep"};
}

GpuPartition partition_device(const std::shared_ptr<Device>& device, Partitioner& partitioner,
                              int keep) {
    const std::vector<int> choices = partitioner.choices();
    require_range("keep", keep, 0, choices.back());
    if (keep == 0) keep = std::min(needed_by_engines(device, partitioner), choices.back());
    const int kept = *std::ranges::lower_bound(choices, keep);
    return {.model_stream = partitioner.model_stream(kept),
            .model_multiprocessors = partitioner.multiprocessors() - kept,
            .kept_multiprocessors = kept};
}

}  // namespace detail

GpuPartition partition_gpu(const PartitionConfig& config) {
    const detail::FloatScope float_scope;
    const auto partitioner = detail::make_cuda_partitioner(config.device);
    return detail::partition_device(detail::open_device(Backend::cuda, config.device), *partitioner,
                                    config.keep);
}

}  // namespace sincline
