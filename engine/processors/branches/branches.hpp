// For processors that have a branch of their own.
#pragma once

#include "engine/chain/graph.hpp"

namespace sincline::detail {

/// [control] Multiplies what comes out of `chain` by a gain, which `key` finds from what goes in.
/// The key takes floats, and makes one channel of each `channels`, at the rate that the chain ends
/// at. Its parameters come first, and then the chain's, whose names begin with "around.". Throws
/// ConfigError.
[[nodiscard]] Processor keyed(std::int64_t rate, int channels, const Graph& key,
                              std::span<const Processor> chain);

}  // namespace sincline::detail
