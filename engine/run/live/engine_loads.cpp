#include "engine/run/live/engine_loads.hpp"

#include <list>
#include <mutex>
#include <utility>

#include "engine/core/made_once.hpp"
#include "engine/core/os/process.hpp"

namespace sincline::detail {
namespace {

using LoadList = std::list<EngineLoad>;

/// Guarded by cache_mutex().
LoadList& listed_loads() {
    static constinit std::atomic<LoadList*> slot{nullptr};
    return made_once(slot, [] { return LoadList{}; });
}

}  // namespace

std::shared_ptr<const EngineLoad> list_load(EngineLoad load) {
    LoadList& all = listed_loads();
    std::unique_lock lock{cache_mutex()};
    const auto place = all.insert(all.end(), std::move(load));
    lock.unlock();
    return {&*place, [&all, place](const EngineLoad*) {
                LoadList removed;  // It may close the device, which is too slow for the lock.
                const std::scoped_lock removing{cache_mutex()};
                removed.splice(removed.end(), all, place);
            }};
}

std::vector<EngineLoad> loads_on(const Device& device) {
    std::vector<EngineLoad> found;
    const std::scoped_lock lock{cache_mutex()};
    for (const EngineLoad& load : listed_loads()) {
        if (load.device.get() == &device) found.push_back(load);
    }
    return found;
}

}  // namespace sincline::detail
