// Puts an amp's idle offset into the output, where no stage has.
#pragma once

#include <optional>

#include "engine/run/live/planar_blocks.hpp"
#include "engine/run/live/swaps.hpp"

namespace sincline::detail {

/// [audio] `out` begins at `position`, and its first `silent` frames are the latency's zeros. Those
/// get the chain's idle output. So does the rest, if it lacks that of Chain::offset_stage().
void add_offset(const Chain& chain, const Swaps& swaps, Frames position, Frames silent,
                AudioView out) noexcept;

/// [audio] What that adds to a block with no silent frames, unless it changes within the block.
[[nodiscard]] std::optional<ChannelOffsets> steady_offsets(const Chain& chain, const Swaps& swaps,
                                                           Frames position) noexcept;

}  // namespace sincline::detail
