#include "host/cli/devices_command.hpp"

#include "host/io/console.hpp"
#include "host/live/audio_system.hpp"

#include <sincline/backend.hpp>
#include <sincline/error.hpp>

#include <nlohmann/json.hpp>

namespace sincline::host {
namespace {

using Json = nlohmann::ordered_json;

struct AudioList {
    std::vector<AudioDevice> devices{};
    std::string detail{};  ///< Why there are none.
};

AudioList list_audio() {
    try {
        AudioList list{.devices = AudioSystem{}.devices()};
        if (list.devices.empty()) list.detail = "no device was found";
        return list;
    } catch (const Error& error) {
        return {.detail = error.what()};
    }
}

Json to_json(const AudioList& audio) {
    Json list = Json::array();
    for (const AudioDevice& device : audio.devices) {
        list.push_back({{"index", device.index},
                        {"name", device.name},
                        {"api", device.api},
                        {"inputs", device.input.channels},
                        {"outputs", device.output.channels},
                        {"rate", device.rate},
                        {"default_input", device.input.is_default},
                        {"default_output", device.output.is_default}});
    }
    return {{"available", !audio.devices.empty()}, {"detail", audio.detail}, {"devices", list}};
}

std::string to_json(const std::vector<DeviceInfo>& devices) {
    Json list = Json::array();
    for (const DeviceInfo& device : devices) {
        list.push_back({{"backend", name(device.backend)},
                        {"index", device.index},
                        {"available", device.available},
                        {"name", device.name},
                        {"detail", device.detail},
                        {"memory_bytes", device.memory_bytes},
                        {"is_gpu", device.is_gpu}});
    }
    const Json root{{"version", version()}, {"devices", list}, {"audio", to_json(list_audio())}};
    return root.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string to_line(const DeviceInfo& device) {
    std::string line = name(device.backend);
    if (device.available && device.backend != Backend::cpu) {
        line += ' ' + std::to_string(device.index);
    }
    line.resize(std::max<std::size_t>(line.size() + 1, 9), ' ');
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

std::string to_line(const AudioDevice& device) {
    std::string line = "audio " + std::to_string(device.index) + ' ';
    line.resize(std::max<std::size_t>(line.size(), 9), ' ');
    line += device.name + ", " + device.api;
    if (device.input.channels > 0) line += ", " + counted(device.input.channels, "input");
    if (device.output.channels > 0) line += ", " + counted(device.output.channels, "output");
    line += ", " + std::to_string(device.rate) + " Hz";
    if (device.input.is_default) line += ", default input";
    if (device.output.is_default) line += ", default output";
    return line;
}

}  // namespace

void run_devices(bool as_json) {
    const std::vector<DeviceInfo> devices = list_devices();
    if (as_json) return print(to_json(devices));
    for (const DeviceInfo& device : devices) print(printable(to_line(device)) + "\n");
    const AudioList audio = list_audio();
    for (const AudioDevice& device : audio.devices) print(printable(to_line(device)) + "\n");
    if (audio.devices.empty()) print("audio    not available: " + printable(audio.detail) + "\n");
}

}  // namespace sincline::host
