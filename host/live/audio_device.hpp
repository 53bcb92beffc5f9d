// A microphone or a speaker, and how people name one.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sincline::host {

enum class Direction : std::uint8_t { input, output };

/// "input" or "output".
[[nodiscard]] std::string name(Direction direction);

struct AudioDevice {
    struct Side {
        int channels = 0;  ///< The most that it offers.
        bool is_default = false;
        double low_latency_seconds = 0;  ///< What its driver suggests for live use.
    };

    int index = 0;  ///< PortAudio's.
    std::string name{};
    std::string api{};  ///< Such as "ALSA" or "JACK".
    /// Its server sets the rate and the buffering for all clients.
    bool is_jack = false;
    std::int64_t rate = 0;  ///< Its default, in Hz.
    Side input{};
    Side output{};

    [[nodiscard]] const Side& side(Direction direction) const noexcept {
        return direction == Direction::input ? input : output;
    }
};

/// `wanted` is an index, a name or part of one in any letter case, or empty for the default.
/// Throws Error that says what there is to choose from.
[[nodiscard]] AudioDevice choose_device(const std::vector<AudioDevice>& devices,
                                        Direction direction, const std::string& wanted);

}  // namespace sincline::host
