// What --effects puts on the tracks and the buses.
#pragma once

#include "host/daw/playback.hpp"

namespace sincline::host::daw {

/// [control] The automation lasts for script.frames.
void add_effects(std::span<Source> sources, MixerConfig& config, Script& script);

}  // namespace sincline::host::daw
