#include "engine/c_api/convert.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

struct sincline_devices {
    std::vector<DeviceInfo> self;
};

sincline_status sincline_devices_create(sincline_devices** devices) {
    return create(devices, list_devices);
}

void sincline_devices_destroy(sincline_devices* devices) {
    delete devices;
}

size_t sincline_devices_count(const sincline_devices* devices) {
    return devices ? devices->self.size() : 0;
}

sincline_status sincline_devices_get(const sincline_devices* devices, size_t index,
                                     sincline_device_info* info) {
    return guarded([&] {
        const std::vector<DeviceInfo>& list = required(devices, "devices").self;
        if (index >= list.size()) {
            throw ConfigError{"index is " + std::to_string(index) + ", but must be less than " +
                              std::to_string(list.size())};
        }
        const DeviceInfo& device = list[index];
        write_struct({.size = 0,
                      .backend = to_c(device.backend),
                      .index = device.index,
                      .available = device.available,
                      .is_gpu = device.is_gpu,
                      .name = device.name.c_str(),
                      .detail = device.detail.c_str(),
                      .memory_bytes = device.memory_bytes},
                     info, "info");
    });
}
