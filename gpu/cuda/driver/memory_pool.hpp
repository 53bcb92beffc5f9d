// Device memory that is taken and given back in the order of a stream.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>

namespace sincline::detail::cuda {

/// All [control], from any thread, with the context current. Up to 1/16 of the device's memory is
/// kept for later, since what goes back to the driver takes milliseconds to get again.
class MemoryPool {
public:
    MemoryPool() = default;
    MemoryPool(const MemoryPool&) = delete;
    MemoryPool& operator=(const MemoryPool&) = delete;
    virtual ~MemoryPool() = default;

    /// Throws BackendError.
    [[nodiscard]] virtual void* allocate(std::size_t bytes, cudaStream_t stream) = 0;
    virtual void free(void* address, cudaStream_t stream) noexcept = 0;

    /// Whether on a captured stream both become nodes of the graph.
    [[nodiscard]] virtual bool suits_graphs() const noexcept { return false; }
};

/// The driver's pool, unless the device has none, as on some virtual GPUs, or `plain` asks to
/// do without it. Freeing past what is kept then waits for the device.
[[nodiscard]] std::unique_ptr<MemoryPool> make_memory_pool(int device, std::size_t total,
                                                           bool plain);

}  // namespace sincline::detail::cuda
