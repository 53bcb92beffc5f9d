// Says how playback went, for people or for scripts.
#pragma once

#include "host/daw/playback.hpp"

namespace sincline::host::daw {

void print_report(const Mixer& mixer, const Script& script, const Timing& timing, bool json);

}  // namespace sincline::host::daw
