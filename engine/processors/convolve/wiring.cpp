#include "engine/processors/convolve/wiring.hpp"

#include <sincline/error.hpp>

#include <cstdint>
#include <string>

namespace sincline::detail {
namespace {

std::string counted(int count, const char* noun) {
    return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

}  // namespace

std::vector<Wire> wires_for(int channels, int inputs, int outputs) {
    std::vector<Wire> wires;
    if (outputs == 0 && (channels == 1 || channels == inputs)) {
        for (int i = 0; i < inputs; ++i) wires.push_back({i, i, channels == 1 ? 0U : i});
        return wires;
    }
    const int full = outputs != 0 ? outputs : inputs == 1 ? channels : inputs == 2 ? 2 : 0;
    if (channels != std::int64_t{inputs} * full) {
        throw ConfigError{
            "a response of " + counted(channels, "channel") + " does not fit " +
            counted(inputs, "input") + (outputs != 0 ? " and " + counted(outputs, "output") : "") +
            ": a mono response serves every input; one with a channel for each input pairs up "
            "with them; a mono input feeds each channel; four channels on stereo are LL, LR, RL "
            "and RR; and when the outputs are given, there must be inputs x outputs channels, "
            "input by input"};
    }
    for (int output = 0; output < full; ++output) {
        for (int input = 0; input < inputs; ++input) {
            wires.push_back({input, output, static_cast<std::size_t>(input) * full + output});
        }
    }
    return wires;
}

}  // namespace sincline::detail
