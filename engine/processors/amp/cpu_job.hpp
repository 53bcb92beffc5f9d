// Amps' jobs on the CPU.
#pragma once

#include <span>

#include "engine/processors/amp/job.hpp"

namespace sincline::detail::amp {

struct ClipJob;

/// [audio] All of a live job, whose fresh input has been brought over.
void play_on_cpu(const Job& job) noexcept;

/// [control]
void play_on_cpu(std::span<const ClipJob> clips, int threads);

/// [control] One instance of a recurrent network, which goes on from `state`. Once `spoilt` is set
/// by a bad sample, all its output is NaN.
void play_on_from(const ClipJob& clip, std::byte* state, std::byte& spoilt);

}  // namespace sincline::detail::amp
