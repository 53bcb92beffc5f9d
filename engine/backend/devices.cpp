// Finds and opens devices.
#include <string>
#include <tuple>

#include "engine/backend/bulk.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/shared_cache.hpp"

namespace sincline {

const char* name(Backend backend) noexcept {
    switch (backend) {
        case Backend::automatic:
            return "auto";
        case Backend::cpu:
            return "cpu";
        case Backend::cuda:
            return "cuda";
    }
    return "unknown";
}

const char* version() noexcept {
    return SINCLINE_VERSION;
}

std::vector<DeviceInfo> list_devices() {
    const detail::FloatScope float_scope;
    std::vector<DeviceInfo> devices = detail::describe_cuda();
    devices.insert(devices.begin(), detail::describe_cpu());
    return devices;
}

std::shared_ptr<detail::Device> detail::open_device(Backend backend, int index) {
    static SharedCache<std::tuple<Backend, int, int>, Device> open;
    if (backend == Backend::cpu) return open.get({backend, 0, 0}, make_cpu_device);
    if (backend == Backend::cuda) {
        return open.get({backend, index, fork_generation()},
                        [&] { return make_cuda_device(index); });
    }
    throw ConfigError{"backend is " + std::to_string(static_cast<int>(backend)) +
                      ", but must be automatic, cpu or cuda"};
}

std::shared_ptr<detail::Bulk> detail::open_bulk(Location location) {
    static SharedCache<std::tuple<Backend, int, int>, Bulk> open;
    if (location.backend == Backend::cpu) return open.get({Backend::cpu, 0, 0}, make_cpu_bulk);
    return open.get({location.backend, location.device, fork_generation()},
                    [&] { return make_cuda_bulk(location.device); });
}

}  // namespace sincline
