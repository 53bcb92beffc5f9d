// What a batch keeps for each device that it has used.
#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>

#include "engine/backend/bulk.hpp"
#include "engine/core/shared_cache.hpp"

namespace sincline::detail {

/// A Worker is made from a Bulk, and keeps it as `bulk`.
template <class Worker>
struct Workers {
    /// [control] From any thread. Throws BackendError if the device is absent.
    Worker& at(Location place) {
        if (place == Location{}) return host;
        const auto find = [&] {
            return std::ranges::find(gpus, place, [](auto& gpu) { return gpu.bulk->location(); });
        };
        // This is the mutex that a fork() never leaves locked.
        std::unique_lock lock{cache_mutex()};
        if (const auto found = find(); found != gpus.end()) return *found;
        lock.unlock();
        const std::shared_ptr<Bulk> opened = open_bulk(place);
        lock.lock();
        const auto found = find();
        return found != gpus.end() ? *found : gpus.emplace_back(opened);
    }

    Worker host{open_bulk({})};
    std::list<Worker> gpus;
};

}  // namespace sincline::detail
