#include "plugins/core/status.hpp"

#include "host/io/console.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace sincline::plugin {
namespace {

constexpr const char* dot = "  \xC2\xB7  ";

std::string describe(const AmpModel& amp) {
    const AmpInfo& info = amp.info();
    const auto sizes = std::ssize(info.size_steps) + 1;
    std::string line = (sizes > 1 ? host::counted(sizes, "size") : info.architecture) + dot +
                       kilohertz(static_cast<double>(amp.rate()));
    for (const char* key : {"gear_model", "modeled_by"}) {
        const auto found = info.text.find(key);
        if (found != info.text.end() && !found->second.empty()) {
            line += dot + host::printable(found->second.substr(0, 200));
        }
    }
    return line;
}

std::string describe(const ResponseFile& response) {
    const double seconds = static_cast<double>(response.frames()) / response.rate;
    const int channels = response.channels;
    const long gain = std::lround(response.gain_db);
    const std::string layout = channels == 1 ? "Mono" : channels == 2 ? "Stereo" : "True stereo";
    return layout + dot + kilohertz(static_cast<double>(response.rate)) + dot +
           (seconds < 1 ? host::decimal(1000 * seconds, 0) + " ms"
                        : host::decimal(seconds, 1) + " s") +
           dot + (gain > 0 ? "+" : "") + std::to_string(gain) + " dB";
}

}  // namespace

std::string status_line(const Status& status) {
    if (!status.prepared) return "Waiting for audio";
    std::string line = name(status.backend);
    std::ranges::transform(line, line.begin(), [](char c) { return c - 'a' + 'A'; });
    if (status.backend == Backend::opencl) line = "OpenCL";
    line += dot + host::decimal(1000.0 * status.latency_frames / status.host_rate, 1) +
            " ms latency" + dot + host::decimal(100 * status.load, 0) + "% load" + dot +
            host::counted(status.rescued_blocks, "block") + " rescued";
    if (status.lost_blocks > 0) line += ", " + std::to_string(status.lost_blocks) + " lost";
    return line;
}

std::string kilohertz(double hz) {
    std::string text = host::decimal(hz / 1000, 3);
    text.erase(text.find_last_not_of('0') + 1);
    if (text.back() == '.' || text.back() == ',') text.pop_back();
    return text + " kHz";
}

std::string title_of(const LoadedFiles& files, Slot slot) {
    return host::printable(std::filesystem::path{files.path(slot)}.stem().string());
}

std::string details_of(const LoadedFiles& files, Slot slot) {
    if (slot == Slot::model) return files.model ? describe(files.model->amp) : "";
    return files.response ? describe(*files.response) : "";
}

}  // namespace sincline::plugin
