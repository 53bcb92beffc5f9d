// Gathers the tasks of any number of live convolvers, and launches each kind together.
#pragma once

#include <cuda_runtime_api.h>

#include <tuple>

#include "engine/processors/convolve/live_tasks.hpp"
#include "gpu/cuda/driver/task_bundle.hpp"

namespace sincline::detail::cuda {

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
        if (bundle.full()) launch();
        bundle.add(task);
    }

    std::tuple<TaskBundle<live::Forward>, TaskBundle<live::Multiply>, TaskBundle<live::Inverse>,
               TaskBundle<live::Output>>
        bundles_{};
};

}  // namespace sincline::detail::cuda
