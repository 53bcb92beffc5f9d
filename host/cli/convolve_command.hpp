// `sincline convolve`.
#pragma once

#include "host/cli/effect_chain.hpp"

namespace sincline::host {

/// 0 outputs leaves their number to the response's channels. Throws Error.
void run_convolve(const EffectOptions& options, int outputs);

}  // namespace sincline::host
