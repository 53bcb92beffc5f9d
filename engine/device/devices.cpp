// Finds and opens devices.
#include <string>
#include <tuple>

#include "engine/core/float_scope.hpp"
#include "engine/core/shared_cache.hpp"
#include "engine/device/deferred_close.hpp"
#include "engine/device/runtime.hpp"

namespace sincline {

const char* name(Backend backend) noexcept {
    switch (backend) {
        case Backend::automatic:
            return "auto";
        case Backend::cpu:
            return "cpu";
        case Backend::cuda:
            return "cuda";
        case Backend::opencl:
            return "opencl";
    }
    return "unknown";
}

const char* version() noexcept {
    return SINCLINE_VERSION;
}

std::vector<DeviceInfo> list_devices() {
    const detail::FloatScope float_scope;
    std::vector<DeviceInfo> devices{detail::describe_cpu()};
    for (const auto& more : {detail::describe_cuda(), detail::describe_opencl()})
        devices.insert(devices.end(), more.begin(), more.end());
    return devices;
}

std::optional<Backend> automatic_gpu(int index) {
    // One at a time, so that where CUDA will do, no other driver is loaded.
    for (const auto list : {detail::describe_cuda, detail::describe_opencl}) {
        for (const DeviceInfo& device : list()) {
            if (device.index == index && device.available && device.is_gpu) return device.backend;
        }
    }
    return {};
}

bool detail::has_live_kernel(Backend backend, const Kind& kind) noexcept {
    if (backend == Backend::cuda) return cuda_has_live_kernel(kind);
    return backend != Backend::opencl || opencl_has_live_kernel(kind);
}

void detail::require_support(Backend backend, const char* unsupported) {
    if (unsupported == nullptr) return;
    throw BackendError{std::string{name(backend)} + " cannot run this: " + unsupported};
}

void detail::Runtime::refuse(const Kind& kind) const {
    throw BackendError{std::string{kind.name} + " is unsupported on " +
                       (location_.backend == Backend::opencl ? "OpenCL; use the CPU or CUDA"
                                                             : name(location_.backend))};
}

DeviceInfo detail::absent(Backend backend, const Error& why) {
    const std::string message = why.what(), heading = " is not available: ";
    const std::size_t at = message.find(heading);
    return {.backend = backend,
            .detail = message.substr(at == std::string::npos ? 0 : at + heading.size())};
}

std::shared_ptr<detail::Device> detail::open_device(Backend backend, int index) {
    static SharedCache<std::tuple<Backend, int, int>, Device> open;
    if (backend == Backend::cpu) return open.get({backend, 0, 0}, make_cpu_device);
    if (backend == Backend::cuda) {
        return open.get({backend, index, fork_generation()},
                        [&] { return make_cuda_device(index); });
    }
    if (backend == Backend::opencl) return open_opencl_device(index);
    throw ConfigError{"backend is " + std::to_string(static_cast<int>(backend)) +
                      ", but must be automatic, cpu, cuda or opencl"};
}

std::shared_ptr<detail::Runtime> detail::open_runtime(Location location) {
    static SharedCache<std::tuple<Backend, int, int>, Runtime> open;
    if (location.backend == Backend::cpu) return open.get({Backend::cpu, 0, 0}, make_cpu_runtime);
    auto runtime = location.backend == Backend::opencl
                       ? open_opencl_runtime(location.device)
                       : open.get({location.backend, location.device, fork_generation()},
                                  [&] { return make_cuda_runtime(location.device); });
    close_deferred(*runtime);
    return runtime;
}

}  // namespace sincline
