// The last step of a batch that measures loudness.
#pragma once

#include <sincline/processor.hpp>

namespace sincline::detail {

/// [control] Output frame k is the energy of hop k, of no more than the first `frames` of input.
/// Its true ratio is beyond max_ratio, so it claims to keep the rate: ask only for the range that
/// holds hops. For the same reason it cannot go in an Engine.
[[nodiscard]] Processor hop_energies(std::int64_t rate, Frames frames);

}  // namespace sincline::detail
