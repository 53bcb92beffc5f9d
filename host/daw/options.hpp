// The arguments of `sincline-daw`.
#pragma once

#include "host/daw/playback.hpp"

namespace sincline::host::daw {

struct Options {
    std::vector<std::string> files;
    std::int64_t tracks = 0;
    MixerConfig mixer;
    Script script;  ///< With no frames, it is to last as long as the tracks do.
    std::optional<std::string> bounce;
    bool effects = false;
    bool clip = false;
    bool overwrite = false;
    bool json = false;
};

/// Returns the exit status if the program is to end at once, as after --help or a misuse.
[[nodiscard]] std::optional<int> parse_options(int argc, char** argv, Options& options);

}  // namespace sincline::host::daw
