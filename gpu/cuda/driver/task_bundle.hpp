// A few live tasks that travel as a kernel's argument, which saves a copy and any trip over the
// bus.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace sincline::detail::cuda {

/// A thread block takes one of a task's items().
template <class Task>
struct TaskBundle {
    static constexpr std::uint32_t capacity = 4000 / (sizeof(Task) + sizeof(std::uint32_t));

    Task tasks[capacity];
    std::uint32_t ends[capacity];  ///< Of each task's thread blocks.
    std::uint32_t count = 0;

    [[nodiscard]] bool full() const noexcept { return count == capacity; }

    void add(const Task& task) noexcept {
        ends[count] = (count > 0 ? ends[count - 1] : 0) + task.items();
        tasks[count++] = task;
    }

    /// Launches a kernel that takes the bundle, unless that is empty, and empties it.
    [[nodiscard]] cudaError_t launch(const void* kernel, int threads, cudaStream_t stream,
                                     std::size_t shared_bytes = 0) noexcept {
        if (count == 0) return cudaSuccess;
        void* arguments[] = {this};
        const cudaError_t error =
            cudaLaunchKernel(kernel, ends[count - 1], threads, arguments, shared_bytes, stream);
        count = 0;
        return error;
    }

    /// The task of a thread block, and its item there.
    [[nodiscard]] constexpr const Task& find(std::uint32_t block, std::uint32_t& item) const {
        std::uint32_t index = 0;
        while (ends[index] <= block) ++index;
        item = block - (index > 0 ? ends[index - 1] : 0);
        return tasks[index];
    }
};

}  // namespace sincline::detail::cuda
