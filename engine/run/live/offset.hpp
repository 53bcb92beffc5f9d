// Puts an amp's idle offset into the output, where no stage has.
#pragma once

#include "engine/run/live/swaps.hpp"

namespace sincline::detail {

/// [audio] `out` begins at `position`, and its first `silent` frames are the latency's zeros. Those
/// get the chain's idle output. So does the rest, if it lacks that of Chain::offset_stage().
void add_offset(const Chain& chain, const Swaps& swaps, Frames position, Frames silent,
                AudioView out) noexcept;

}  // namespace sincline::detail
