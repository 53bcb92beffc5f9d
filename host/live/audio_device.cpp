#include "host/live/audio_device.hpp"

#include "host/io/letter_case.hpp"

#include <sincline/error.hpp>

#include <algorithm>
#include <iterator>

namespace sincline::host {
namespace {

using Devices = std::vector<AudioDevice>;

template <class Test>
Devices those(const Devices& devices, Test test) {
    Devices result;
    std::ranges::copy_if(devices, std::back_inserter(result), test);
    return result;
}

std::string listed(const Devices& devices) {
    std::string text;
    for (const AudioDevice& device : devices) {
        text +=
            (text.empty() ? "" : ", ") + std::to_string(device.index) + " '" + device.name + "'";
    }
    return text;
}

/// Those that fit best. A small number is only ever an index, since most names hold digits.
Devices matches(const Devices& devices, Direction direction, const std::string& wanted) {
    if (wanted.empty()) {
        return those(devices, [&](const auto& each) { return each.side(direction).is_default; });
    }
    if (wanted.size() <= 2 && wanted.find_first_not_of("0123456789") == std::string::npos) {
        return those(devices, [&](const auto& each) { return each.index == std::stoi(wanted); });
    }
    const std::string text = lower_case(wanted);
    const Devices whole = those(devices, [&](const auto& each) {
        return lower_case(each.name) == text || std::to_string(each.index) == text;
    });
    if (!whole.empty()) return whole;
    return those(devices, [&](const auto& each) {
        return lower_case(each.name).find(text) != std::string::npos;
    });
}

}  // namespace

std::string name(Direction direction) {
    return direction == Direction::input ? "input" : "output";
}

AudioDevice choose_device(const Devices& devices, Direction direction, const std::string& wanted) {
    const std::string side = name(direction);
    // PortAudio lists only the devices that it can open.
    const std::string if_busy = "a device that another program holds is not listed";
    const Devices usable =
        those(devices, [&](const auto& each) { return each.side(direction).channels > 0; });
    if (usable.empty()) {
        throw Error{"there is no audio " + side + "; plug one in or start the sound server (" +
                    if_busy + ")"};
    }
    const Devices found = matches(usable, direction, wanted);
    if (found.size() == 1) return found.front();
    if (!found.empty()) {
        throw Error{"'" + wanted + "' matches several " + side +
                    "s; give an index or more of the name: " + listed(found)};
    }
    const std::string choice = "; give --" + side + " one of " + listed(usable);
    if (wanted.empty()) throw Error{"there is no default " + side + choice};
    throw Error{"no " + side + " matches '" + wanted + "'" + choice + " (" + if_busy + ")"};
}

}  // namespace sincline::host
