// What sincline/opencl.hpp offers.
#include <sincline/opencl.hpp>

#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/device/runtime.hpp"
#include "gpu/opencl/driver/context.hpp"

namespace sincline {
namespace {

using namespace detail::opencl;

Settings settings_with(const OpenClOptions& options) {
    detail::require_range("the OpenCL path", static_cast<int>(options.path), 0,
                          static_cast<int>(OpenClPath::buffers));
    Settings settings = Settings::from_environment();
    if (options.path != OpenClPath::automatic) settings.options.path = options.path;
    settings.options.half_weights = settings.options.half_weights || options.half_weights;
    return settings;
}

}  // namespace

OpenClDevice::OpenClDevice(int index, const OpenClOptions& options) {
    const detail::FloatScope float_scope;
    context_ = Context::add(device_at(index), nullptr, settings_with(options));
}

OpenClDevice OpenClDevice::on_queue(void* queue, const OpenClOptions& options) {
    const detail::FloatScope float_scope;
    if (queue == nullptr) throw ConfigError{"the OpenCL queue is null"};
    auto* callers = static_cast<cl_command_queue>(queue);
    OpenClDevice made{
        Context::add(ask<cl_device_id>(api().clGetCommandQueueInfo, callers, CL_QUEUE_DEVICE),
                     callers, settings_with(options))};
    made.context_->check_queue(callers);
    return made;
}

Location OpenClDevice::location() const noexcept {
    return {Backend::opencl, context_->number()};
}

void* OpenClDevice::queue() const noexcept {
    return context_->queue();
}

std::shared_ptr<void> OpenClDevice::share(void* buffer) const {
    if (buffer == nullptr) throw ConfigError{"the OpenCL buffer is null"};
    auto* memory = static_cast<cl_mem>(buffer);
    const auto about = api().clGetMemObjectInfo;
    if (ask<cl_mem_object_type>(about, memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER ||
        ask<cl_context>(about, memory, CL_MEM_CONTEXT) != context_->handle()) {
        throw ConfigError{
            "the OpenCL memory must be a buffer, in the context of this device's queue"};
    }
    check(api().clRetainMemObject(memory), "sharing a buffer");
    Owned<cl_mem> owned{memory};
    return addresses_of(std::make_shared<DeviceBuffer>(
        context_->handle(), std::move(owned), ask<std::size_t>(about, memory, CL_MEM_SIZE)));
}

OpenClMemory opencl_memory(const void* address) {
    const auto [buffer, offset] = find(address);
    if (buffer == nullptr) throw ConfigError{"this address does not lie in OpenCL memory"};
    return {buffer->handle.get(), static_cast<std::size_t>(offset)};
}

void* detail::opencl_address(void* handle) {
    const DeviceBuffer* buffer = find_buffer(static_cast<cl_mem>(handle));
    if (buffer == nullptr)
        throw ConfigError{
            "this OpenCL buffer is not known here; share it with an OpenClDevice first"};
    return buffer->address;
}

}  // namespace sincline
