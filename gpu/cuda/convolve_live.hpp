// Gathers the tasks of any number of live convolvers, and launches each kind together.
#pragma once

#include <cuda_runtime_api.h>

#include <tuple>

#include "engine/convolve/live_tasks.hpp"

namespace sincline::detail::cuda {

/// It travels as a kernel's argument, which saves a copy and any trip over the bus.
template <class Task>
struct TaskBundle {
    static constexpr std::uint32_t capacity = 4000 / (sizeof(Task) + sizeof(std::uint32_t));

    Task tasks[capacity];
    std::uint32_t ends[capacity];  ///< Of each task's thread blocks.
    std::uint32_t count = 0;
};

/// All [worker], with the context current.
class ConvolveLauncher final : public live::Tasks {
public:
    /// [control] Loads the kernels, since a lazy load may wait for the whole device.
    static void load_kernels();

    void add(const live::Forward& task) override { append(task); }
    void add(const live::Multiply& task) override { append(task); }
    void add(const live::Inverse& task) override { append(task); }
    void add(const live::Output& task) override { append(task); }

    /// Ends a round.
    void launch();

    cudaStream_t stream = nullptr;
    cudaError_t error = cudaSuccess;  ///< The first.

private:
    template <class Task>
    void append(const Task& task) {
        auto& bundle = std::get<TaskBundle<Task>>(bundles_);
        if (bundle.count == bundle.capacity) launch();
        bundle.ends[bundle.count] =
            (bundle.count > 0 ? bundle.ends[bundle.count - 1] : 0) + task.items();
        bundle.tasks[bundle.count++] = task;
    }

    std::tuple<TaskBundle<live::Forward>, TaskBundle<live::Multiply>, TaskBundle<live::Inverse>,
               TaskBundle<live::Output>>
        bundles_{};
};

}  // namespace sincline::detail::cuda
