// What a back end supplies: memory, and a queue that runs jobs. Scheduling lives elsewhere.
#pragma once

#include <sincline/backend.hpp>
#include <sincline/error.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/core/host_memory.hpp"
#include "engine/device/kernel_table.hpp"
#include "engine/device/stage_io.hpp"
#include "engine/device/stage_state.hpp"

namespace sincline::detail {

/// An address that a device's kernels can use, valid while a copy of the pointer lives.
using DeviceMemory = std::shared_ptr<void>;

/// All [worker]: they may call the driver but do not allocate. One thread uses a queue at a time.
class Queue {
public:
    Queue() = default;
    Queue(const Queue&) = delete;
    Queue& operator=(const Queue&) = delete;
    virtual ~Queue() = default;

    /// Adds the job that computes io.output_range. Jobs added between two barriers may run
    /// together, in one launch. The back end must have a live kernel for the kind.
    virtual void add(const Kind& kind, const StageIo& io, const StageState& state) = 0;

    /// Later jobs see the results of earlier ones.
    virtual void barrier() = 0;

    /// Waits for every job. Returns null, or in static storage why the device failed.
    /// A failed queue stays failed, and touches no memory afterwards.
    [[nodiscard]] virtual const char* finish() = 0;

    /// Results have been handed over: the moment for upkeep that would delay them.
    virtual void tidy() {}

    /// Jobs are about to come: the moment to warm whatever has gone cold since the last.
    virtual void get_ready() {}

    /// [control] Makes it look out for other work on the device, at a small cost to each step.
    virtual void watch_contention() {}

    /// Since then, how long finish() has waited on a device that other work was seen to hold.
    [[nodiscard]] virtual std::int64_t contended_ns() const noexcept { return 0; }
};

/// All [control]. They throw BackendError.
class Device {
public:
    Device() = default;
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    virtual ~Device() = default;

    [[nodiscard]] virtual Backend backend() const noexcept = 0;

    /// Zeroed.
    [[nodiscard]] virtual DeviceMemory allocate(std::size_t bytes) = 0;

    /// Zeroed, for a ring that only the device's jobs touch. Its layout is the device's affair.
    [[nodiscard]] virtual DeviceMemory allocate_ring(const Ring& shape) {
        return allocate(shape.bytes());
    }

    /// Lets jobs read and write rings in host memory, which must outlive the result.
    [[nodiscard]] virtual DeviceMemory map(const HostMemory& memory) = 0;

    /// Lets copies to and from it run while the host goes on. It too must outlive the result.
    [[nodiscard]] virtual DeviceMemory pin(const HostMemory& memory) { return map(memory); }

    /// Gets a kind's live kernel ready for samples of this type, and returns a read-only copy of
    /// the constants, shared by all who ask for it. The original must outlive the result.
    [[nodiscard]] virtual DeviceMemory load(const Kind& kind, SampleType type,
                                            const HostMemory& constants) = 0;

    /// `resident` asks for the quickest round trip, at the price of holding the device.
    [[nodiscard]] virtual std::unique_ptr<Queue> make_queue(bool resident) = 0;
};

/// [control] The process's one object for that device. Throws BackendError if it is absent.
[[nodiscard]] std::shared_ptr<Device> open_device(Backend backend, int index = 0);

/// The entry for a back end that has no device.
[[nodiscard]] DeviceInfo absent(Backend backend, const Error& why);

// Each back end defines its pair.
[[nodiscard]] std::shared_ptr<Device> make_cpu_device();
[[nodiscard]] DeviceInfo describe_cpu();
[[nodiscard]] std::shared_ptr<Device> make_cuda_device(int index);
[[nodiscard]] std::vector<DeviceInfo> describe_cuda();
[[nodiscard]] std::shared_ptr<Device> open_opencl_device(int index);
[[nodiscard]] std::vector<DeviceInfo> describe_opencl();

}  // namespace sincline::detail
