// Takes a reader's audio to a writer piece by piece, with the bits of one batch call on it all.
// Threads take turns to read and to write, and compute at the same time.
#pragma once

#include "host/cli/pump/piece_plan.hpp"
#include "host/cli/pump/streaming.hpp"

namespace sincline::host {

/// Gets the output in order, interleaved, from one thread at a time.
using TakePiece = std::function<void(const ArrayView&)>;

/// With `spare_gpu`, it moves to the GPU of that number if the work proves long and that is faster.
void pump_pieces(AudioReader& reader, PieceRunner& runner, int threads,
                 std::optional<int> spare_gpu, const TakePiece& take,
                 const ProgressCallback& progress);

}  // namespace sincline::host
