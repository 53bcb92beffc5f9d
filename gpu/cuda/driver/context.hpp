// Uses a GPU's primary context without disturbing the CUDA state of the program around us.
#pragma once

#include <sincline/array.hpp>

#include <cuda_runtime_api.h>

#include <memory>
#include <string>
#include <utility>

#include "engine/core/float_scope.hpp"
#include "engine/device/device.hpp"
#include "engine/device/launch_budget.hpp"
#include "gpu/cuda/driver/memory_pool.hpp"

struct CUctx_st;

namespace sincline::detail::cuda {

/// [control] Throws a BackendError that says what was being done.
void check(cudaError_t error, const std::string& doing);

/// [control] How many GPUs there are. Throws a BackendError that says why there is none.
[[nodiscard]] int count_devices();

/// [control] Throws BackendError.
[[nodiscard]] int attribute(cudaDeviceAttr which, int device);

/// [control] With a context current. A lazy load, at the first launch, may wait for the whole
/// device.
inline void load_kernel(const void* kernel) {
    cudaFuncAttributes about{};
    check(cudaFuncGetAttributes(&about, kernel), "loading the kernels");
}

class Context : public std::enable_shared_from_this<Context> {
public:
    /// [control] With `as_oldest` it does without the driver's pool, and keeps launches tiny.
    explicit Context(int index, bool as_oldest = false);
    ~Context();
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    /// Makes the context current, and gives the thread its own back afterwards. Calls inside it
    /// do not spoil a graph that another thread is capturing.
    class Scope {
    public:
        explicit Scope(const Context& context) noexcept;
        ~Scope();
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;

    private:
        FloatScope float_scope_;  // the driver does arithmetic too
        CUctx_st* saved_ = nullptr;
        cudaStreamCaptureMode capture_mode_ = cudaStreamCaptureModeRelaxed;
    };

    /// False in the child of a fork(), where no driver call may be made.
    [[nodiscard]] bool usable() const noexcept;

    [[nodiscard]] int multiprocessors() const noexcept { return multiprocessors_; }
    [[nodiscard]] std::size_t memory_bytes() const noexcept { return memory_bytes_; }
    [[nodiscard]] const LaunchBudget& budget() const noexcept { return budget_; }
    [[nodiscard]] MemoryPool& pool() const noexcept { return *pool_; }

    /// [control] A copy of `contents`, or zeros if that is null. It waits for no other work on the
    /// device.
    [[nodiscard]] DeviceMemory allocate(std::size_t bytes, const void* contents = nullptr);

    /// [control]
    [[nodiscard]] DeviceMemory map(const HostMemory& memory);

private:
    CUctx_st* handle_ = nullptr;
    cudaStream_t setup_stream_ = nullptr;
    int multiprocessors_ = 0;
    std::size_t memory_bytes_ = 0;
    LaunchBudget budget_;
    std::unique_ptr<MemoryPool> pool_;
    int generation_;
};

/// [control] Throws BackendError after a fork().
[[nodiscard]] inline Context::Scope enter(const Context& context) {
    if (!context.usable()) static_cast<void>(count_devices());  // throws, and says why
    return Context::Scope{context};
}

/// Destroys a handle of the driver's with its last owner, unless a fork() has done so already.
template <class Handle>
std::shared_ptr<Handle> own(std::shared_ptr<Context> context, Handle* handle,
                            cudaError_t (*destroy)(Handle*)) {
    return {handle, [context = std::move(context), destroy](Handle* owned) {
                if (!context->usable()) return;
                const Context::Scope scope{*context};
                destroy(owned);
            }};
}

[[nodiscard]] inline cudaStream_t native(StreamHandle stream) noexcept {
    return static_cast<cudaStream_t>(stream);
}

}  // namespace sincline::detail::cuda
