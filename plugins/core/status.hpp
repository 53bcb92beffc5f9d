// What the editor shows, and its wording. All of it is [control].
#pragma once

#include "plugins/core/sound.hpp"

#include <sincline/backend.hpp>

#include <optional>
#include <string>

namespace sincline::plugin {

struct Status {
    Sound sound{};
    bool is_side_b = false;
    bool can_undo = false, can_redo = false;
    std::string trouble{};  ///< A sentence, or empty.
    bool prepared = false;  ///< The rest means nothing until the host has prepared the plugin.
    Backend backend = Backend::cpu;
    std::int64_t host_rate = 48'000;
    std::int64_t rate = 0;  ///< The processing rate.
    double cut_off_hz = 0;  ///< 0 if nothing is resampled.
    Frames latency_frames = 0;
    double load = 0;
    std::int64_t rescued_blocks = 0;
    std::int64_t lost_blocks = 0;
    std::optional<int> single_input{};    ///< If one of two is played.
    std::optional<Input> better_input{};  ///< If only the input that is not played has sound.
};

/// Such as "CPU · 4.1 ms latency · 6% load · 0 blocks rescued".
[[nodiscard]] std::string status_line(const Status& status);

/// Such as "22.05 kHz".
[[nodiscard]] std::string kilohertz(double hz);

/// What a slot holds, in lines that may be empty.
struct Label {
    std::string title{};  ///< A model's own name, or else the file's, without folder or extension.
    std::string gear{};   ///< For a response, its channels and its length.
    std::string author{};
    std::string details{};

    bool operator==(const Label&) const = default;
};

[[nodiscard]] Label label_of(const Sound& sound, Slot slot);

/// Its peak in each of so many parts, from 0 for 60 dB below the highest, to 1.
[[nodiscard]] std::vector<float> decay_of(const ResponseFile& response, int parts);

/// The end of a sentence about a failure.
[[nodiscard]] std::string cause_of(const std::exception& error);

}  // namespace sincline::plugin
