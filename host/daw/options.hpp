// The arguments of `sincline-daw`.
#pragma once

#include "host/daw/playback.hpp"

#include <string_view>

namespace sincline::host::daw {

struct Options {
    std::vector<std::string> files;
    std::int64_t tracks = 0;
    MixerConfig mixer;
    Script script;  ///< With no frames, it is to last as long as the tracks do.
    std::optional<std::string> bounce;
    bool clip = false;
    bool overwrite = false;
    bool json = false;
    bool wants_help = false;
};

extern const std::string_view usage;

/// Throws ConfigError, which names the option.
[[nodiscard]] Options parse_options(std::span<char*> arguments);

}  // namespace sincline::host::daw
