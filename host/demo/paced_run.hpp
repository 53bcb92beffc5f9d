// Stands in for a sound card: it calls the engine once a block, by the clock.
#pragma once

#include "host/demo/clip.hpp"

#include <sincline/engine.hpp>

namespace sincline::host {

/// Takes as long as the clip lasts. The last block is filled up with silence.
void play_paced(Engine& engine, const Clip& clip, Frames block_frames);

}  // namespace sincline::host
