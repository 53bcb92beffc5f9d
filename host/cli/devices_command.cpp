#include "host/cli/devices_command.hpp"

#include "host/io/console.hpp"

#include <sincline/backend.hpp>

#include <nlohmann/json.hpp>

namespace sincline::host {
namespace {

std::string to_json(const std::vector<DeviceInfo>& devices) {
    using Json = nlohmann::ordered_json;
    Json list = Json::array();
    for (const DeviceInfo& device : devices) {
        list.push_back({{"backend", name(device.backend)},
                        {"index", device.index},
                        {"available", device.available},
                        {"name", device.name},
                        {"detail", device.detail},
                        {"memory_bytes", device.memory_bytes}});
    }
    // An object, so that other lists can join it without breaking scripts.
    const Json root{{"version", version()}, {"devices", list}};
    return root.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string to_line(const DeviceInfo& device) {
    std::string line = name(device.backend);
    if (device.available && device.backend != Backend::cpu) {
        line += ' ' + std::to_string(device.index);
    }
    line.resize(9, ' ');
    line += device.name;
    if (!device.available) {
        line += device.name.empty() ? "not available: " : ", not available: ";
        return line + device.detail;
    }
    if (!device.detail.empty()) line += ", " + device.detail;
    if (device.memory_bytes > 0) {
        line += ", " + decimal(static_cast<double>(device.memory_bytes) / 0x1p30, 1) + " GiB";
    }
    return line;
}

}  // namespace

void run_devices(bool as_json) {
    const std::vector<DeviceInfo> devices = list_devices();
    if (as_json) return print(to_json(devices));
    for (const DeviceInfo& device : devices) print(printable(to_line(device)) + "\n");
}

}  // namespace sincline::host
