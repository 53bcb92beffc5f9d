// `sincline amp`.
#pragma once

#include "host/audio_file/model_file.hpp"
#include "host/cli/effect_chain.hpp"

namespace sincline::host {

/// Throws Error.
void run_amp(const EffectOptions& options, const ModelOptions& model);

}  // namespace sincline::host
