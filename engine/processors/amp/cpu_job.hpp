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

}  // namespace sincline::detail::amp
