// What the editor shows, and its wording. All of it is [control].
#pragma once

#include "plugins/core/loaded_files.hpp"
#include "plugins/core/parameters.hpp"

#include <sincline/backend.hpp>

#include <optional>
#include <string>

namespace sincline::plugin {

struct Status {
    LoadedFiles files{};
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
    std::optional<Input> better_input{};  ///< If only the input that is not played has sound.
};

/// Such as "CPU · 4.1 ms latency · 6% load · 0 blocks rescued".
[[nodiscard]] std::string status_line(const Status& status);

/// Such as "22.05 kHz".
[[nodiscard]] std::string kilohertz(double hz);

/// The file's name without its folder or extension, and a line about it. Empty if the slot is.
[[nodiscard]] std::string title_of(const LoadedFiles& files, Slot slot);
[[nodiscard]] std::string details_of(const LoadedFiles& files, Slot slot);

}  // namespace sincline::plugin
