// Finds the task that a tile belongs to.
#pragma once

#include <sincline/audio_view.hpp>

#include "gpu/cuda/driver/task_list.hpp"

namespace sincline::detail::cuda {

/// A whole warp calls it. Each round of loads divides the list by 32.
template <class Task>
__device__ const Task& find_task(TaskList<Task> list, std::uint32_t tile) {
    const Task* first = list.tasks;
    for (std::uint32_t count = list.count; count > 1;) {
        const std::uint32_t step = (count + 31) / 32, mine = threadIdx.x % 32 * step;
        const bool before = mine < count && first[mine].first_tile <= tile;
        const std::uint32_t skipped = (__popc(__ballot_sync(~0U, before)) - 1) * step;
        first += skipped;
        count = min(step, count - skipped);
    }
    return *first;
}

template <class Task>
__device__ const Task& find_task(const CarriedTasks<Task>& list, std::uint32_t tile) {
    return list.count == 1 ? list.only : find_task(static_cast<TaskList<Task>>(list), tile);
}

/// `position` counted from `origin`, held to a range that any tile lies inside.
__device__ inline int local(Frames position, Frames origin) {
    return static_cast<int>(min(max(position - origin, Frames{0}), Frames{1} << 30));
}

}  // namespace sincline::detail::cuda
