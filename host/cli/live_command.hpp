// `sincline live`: plays a microphone through to a speaker.
#pragma once

#include "host/live/live_options.hpp"

namespace sincline::host {

/// Returns the exit status. Throws Error if it cannot start.
[[nodiscard]] int run_live(LiveOptions options, const LoadedChain& steps, bool as_json);

}  // namespace sincline::host
