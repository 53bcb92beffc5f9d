// Amps' jobs on the CPU.
//
// A recurrent network may drift for ever on a constant, and runners differ in how early they need
// its output. So before `idle_end`, where a stream's first frame reaches it, it stands still and
// repeats its idle output.
#pragma once

#include <span>

#include "engine/device/stage_state.hpp"
#include "engine/processors/amp/job.hpp"

namespace sincline::detail::amp {

struct ClipJob;

/// [audio] Takes a state from reset() to where an earlier amp's idle offset leads, if there is one.
void settle_on_offset(const Network& network, void* state, std::span<const float> frame,
                      float gain) noexcept;

/// [audio] All of a live job, whose fresh input has been brought over.
void play_on_cpu(const Job& job, Frames idle_end = long_ago) noexcept;

/// [control]
void play_on_cpu(std::span<const ClipJob> clips, int threads);

/// [control] Up to most_together instances of a recurrent network, which go on from their states
/// unless they are `fresh`. A byte follows each state. Once a bad sample has set it, all of that
/// instance's output is NaN.
void play_on_from(const ClipJob& clip, std::byte* states, std::size_t stride, bool fresh,
                  Frames idle_end);

}  // namespace sincline::detail::amp
