// What a batch keeps for each device that it has used.
#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>

#include "engine/core/shared_cache.hpp"
#include "engine/device/runtime.hpp"

namespace sincline::detail {

/// A Worker is made from a Runtime, and keeps it as `runtime`.
template <class Worker>
struct Workers {
    /// [control] From any thread. Throws BackendError if the device is absent.
    Worker& at(Location place) {
        if (place == Location{}) return host;
        const auto find = [&] {
            return std::ranges::find(gpus, place,
                                     [](auto& gpu) { return gpu.runtime->location(); });
        };
        // This is the mutex that a fork() never leaves locked.
        std::unique_lock lock{cache_mutex()};
        if (const auto found = find(); found != gpus.end()) return *found;
        lock.unlock();
        const std::shared_ptr<Runtime> opened = open_runtime(place);
        lock.lock();
        const auto found = find();
        return found != gpus.end() ? *found : gpus.emplace_back(opened);
    }

    Worker host{open_runtime({})};
    std::list<Worker> gpus;
};

}  // namespace sincline::detail
