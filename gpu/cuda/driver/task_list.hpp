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

}  // namespace sincline::detail
