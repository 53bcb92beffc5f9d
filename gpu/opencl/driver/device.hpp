// An OpenCL device as a back end.
#pragma once

#include <map>
#include <mutex>

#include "engine/core/shared_cache.hpp"
#include "gpu/opencl/driver/context.hpp"

namespace sincline::detail::opencl {

class ClDevice final : public Device, public std::enable_shared_from_this<ClDevice> {
public:
    /// [control] The process's one object for that context.
    [[nodiscard]] static std::shared_ptr<ClDevice> of(const std::shared_ptr<Context>& context);

    explicit ClDevice(std::shared_ptr<Context> context) : context_{std::move(context)} {}
    ~ClDevice() override { context_->pool().trim(false); }
    ClDevice(const ClDevice&) = delete;
    ClDevice& operator=(const ClDevice&) = delete;

    [[nodiscard]] Backend backend() const noexcept override { return Backend::opencl; }
    DeviceMemory allocate(std::size_t bytes) override;
    DeviceMemory allocate_ring(const Ring& shape) override;
    DeviceMemory map(const HostMemory& memory) override;
    DeviceMemory pin(const HostMemory& memory) override;
    DeviceMemory load(const Kind& kind, SampleType type, const HostMemory& constants) override;
    std::unique_ptr<Queue> make_queue(bool resident) override;

    /// Whether memory that begins here stays put until its copies are done.
    [[nodiscard]] bool is_pinned(const void* address);

private:
    std::shared_ptr<Context> context_;
    SharedCache<const HostMemory*, void> constants_;
    std::map<const void*, const void*> pinned_;  // begins and ends, guarded by cache_mutex()
};

}  // namespace sincline::detail::opencl
