// A launch's tasks, whose tiles are numbered one after another. Plain data.
#pragma once

#include <cstdint>

namespace sincline::detail {

template <class Task>
struct TaskList {
    const Task* tasks = nullptr;  ///< On the device.
    std::uint32_t count = 0;
    std::uint32_t tiles = 0;
};

/// A lone task travels as the kernel's argument, which spares a short call an allocation and a
/// copy. The kernel must take it as a __grid_constant__.
template <class Task>
struct CarriedTasks : TaskList<Task> {
    Task only{};
};

}  // namespace sincline::detail
