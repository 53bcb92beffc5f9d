#include "plugins/core/status.hpp"

#include "host/io/console.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace sincline::plugin {
namespace {

constexpr const char* dot = "  \xC2\xB7  ";

void describe(const AmpModel& amp, Label& label) {
    const AmpInfo& info = amp.info();
    const auto text = [&](const char* key) {
        const auto found = info.text.find(key);
        if (found == info.text.end()) return std::string{};
        // It is cut between characters.
        std::size_t size = std::min<std::size_t>(found->second.size(), 200);
        while (size > 0 && (found->second[size] & 0xC0) == 0x80) --size;
        return host::printable(found->second.substr(0, size));
    };
    if (!text("name").empty()) label.title = text("name");
    const std::string make = text("gear_make");
    label.gear = text("gear_model");
    if (!label.gear.starts_with(make)) label.gear.insert(0, label.gear.empty() ? make : make + " ");
    label.author = text("modeled_by");
    const auto sizes = std::ssize(info.size_steps) + 1;
    label.details = (sizes > 1 ? host::counted(sizes, "size") : info.architecture) + dot +
                    kilohertz(static_cast<double>(amp.rate()));
}

void describe(const ResponseFile& response, Label& label) {
    const double seconds = static_cast<double>(response.frames()) / response.rate;
    const int channels = response.channels;
    const long gain = std::lround(response.gain_db);
    const std::string layout = channels == 1 ? "Mono" : channels == 2 ? "Stereo" : "True stereo";
    label.gear =
        layout + dot +
        (seconds < 1 ? host::decimal(1000 * seconds, 0) + " ms" : host::decimal(seconds, 1) + " s");
    label.details = kilohertz(static_cast<double>(response.rate)) + dot + (gain > 0 ? "+" : "") +
                    std::to_string(gain) + " dB";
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

Label label_of(const Sound& sound, Slot slot) {
    Label label{host::printable(std::filesystem::path{sound.path(slot)}.stem().string())};
    if (slot == Slot::preset || !sound.files.has(slot)) return label;
    holds_model(slot) ? describe(sound.files.model(slot)->amp, label)
                      : describe(*sound.files.response(slot), label);
    return label;
}

std::vector<float> decay_of(const ResponseFile& response, int parts) {
    std::vector<float> peaks(parts, 1e-30F);
    for (std::size_t i = 0; i < response.taps.size(); ++i) {
        float& peak = peaks[i * parts / response.taps.size()];
        peak = std::max(peak, std::abs(response.taps[i]));
    }
    const float highest = std::ranges::max(peaks);
    for (float& peak : peaks) peak = std::max(0.0F, 1 + std::log10(peak / highest) / 3);
    return peaks;
}

std::string cause_of(const std::exception& error) {
    return dynamic_cast<const std::bad_alloc*>(&error) ? "there is not enough memory"
                                                       : error.what();
}

}  // namespace sincline::plugin
