// What a back end supplies for batches and banks: memory, streams, fences and its table of kernels.
#pragma once

#include <sincline/array.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "engine/device/device.hpp"

namespace sincline::detail {

/// A point in a stream. Both calls throw BackendError if the device has failed.
class Fence {
public:
    Fence() = default;
    Fence(const Fence&) = delete;
    Fence& operator=(const Fence&) = delete;
    virtual ~Fence() = default;

    [[nodiscard]] virtual bool passed() const = 0;
    virtual void wait() const = 0;
};

using FencePointer = std::shared_ptr<const Fence>;

/// All [control], from any number of threads. Nothing here waits for the device, and all but
/// free() throw BackendError. The CPU does each thing at once, and has no use for streams.
class Runtime {
public:
    Runtime(std::shared_ptr<Device> device, Location location)
        : device_{std::move(device)}, location_{location} {}
    Runtime(const Runtime&) = delete;
    Runtime& operator=(const Runtime&) = delete;
    virtual ~Runtime() = default;

    [[nodiscard]] const std::shared_ptr<Device>& device() const noexcept { return device_; }
    [[nodiscard]] Location location() const noexcept { return location_; }
    [[nodiscard]] bool is_host() const noexcept { return location_.backend == Backend::cpu; }

    /// Throws a ConfigError that names `what` if kernels could not use this address.
    virtual void check_address(const void* address, const std::string& what) = 0;

    /// Throws ConfigError if work cannot be queued here.
    virtual void check_stream(StreamHandle stream) = 0;

    /// Whether work on it goes into a graph, to be run later and any number of times. Nobody can
    /// wait for a fence there. Throws ConfigError if this device could not run such a graph.
    [[nodiscard]] virtual bool is_captured(StreamHandle) { return false; }

    /// Makes the graph that a captured stream goes into an owner. The deleter must not call the
    /// driver.
    virtual void keep_for_graph(const std::shared_ptr<const void>&, StreamHandle) {}

    /// A stream that waits for no other. Its work goes on after its last owner has gone.
    [[nodiscard]] virtual std::shared_ptr<void> make_stream() = 0;

    /// The same for live audio, whose work goes before that of other streams if the device can.
    [[nodiscard]] virtual std::shared_ptr<void> make_urgent_stream() { return make_stream(); }

    /// The most that a wave of work should ask for at once.
    [[nodiscard]] virtual std::int64_t most_scratch() const noexcept { return INT64_MAX; }

    /// What a wave may take for data that lies on the device, where that is more than usual.
    [[nodiscard]] virtual std::int64_t spare_scratch() const noexcept { return 0; }

    /// Whether several streams may write to parts of one allocation at the same time.
    [[nodiscard]] virtual bool streams_share_memory() const noexcept { return true; }

    /// At least one byte, aligned to 64, and not cleared.
    [[nodiscard]] virtual void* allocate(std::size_t bytes, StreamHandle stream) = 0;
    virtual void free(void* address, StreamHandle stream) noexcept = 0;

    /// Either way. Host memory that is not pinned makes it wait.
    virtual void copy(void* to, const void* from, std::size_t bytes, StreamHandle stream) = 0;

    [[nodiscard]] virtual FencePointer fence(StreamHandle stream) = 0;

    /// Holds back the stream's later work until one of this back end's fences has passed.
    virtual void follow(const Fence& fence, StreamHandle stream) = 0;

    [[nodiscard]] bool has_clip_kernel(const Kind& kind) const noexcept {
        const BatchKernels::Entry* entry = kernels().find(kind);
        return entry != nullptr && entry->clips;
    }

    /// `Kernel` is the class in which its `kind` declares its calls.
    template <class Kernel>
    [[nodiscard]] Kernel& clip_kernel() const {
        return static_cast<Kernel&>(clip_kernel(Kernel::kind));
    }

    [[nodiscard]] BatchKernel& clip_kernel(const Kind& kind) const {
        if (!has_clip_kernel(kind)) refuse(kind);
        return *kernels().find(kind)->clips;
    }

    [[nodiscard]] BatchKernel& bank_kernel(const Kind& kind) const {
        const BatchKernels::Entry* entry = kernels().find(kind);
        if (entry == nullptr || !entry->bank) refuse(kind);
        return *entry->bank;
    }

private:
    /// The back end holds them, since they must go before the rest of it.
    [[nodiscard]] virtual const BatchKernels& kernels() const noexcept = 0;
    [[noreturn]] void refuse(const Kind& kind) const;

    std::shared_ptr<Device> device_;
    Location location_;
};

/// [control] The process's one object for that device. Throws BackendError if it is absent.
[[nodiscard]] std::shared_ptr<Runtime> open_runtime(Location location);

// Each back end defines its own.
[[nodiscard]] std::shared_ptr<Runtime> make_cpu_runtime();
/// With `as_oldest` it works as the oldest and smallest card would, with no memory pools, so that
/// any card can test that.
[[nodiscard]] std::shared_ptr<Runtime> make_cuda_runtime(int index, bool as_oldest = false);
[[nodiscard]] std::shared_ptr<Runtime> open_opencl_runtime(int index);

/// [control] Of a cl_mem that is ours, or has been shared with us. Throws ConfigError for another.
[[nodiscard]] void* opencl_address(void* buffer);

}  // namespace sincline::detail
