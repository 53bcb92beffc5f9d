// Runs jobs on a GPU when their input, their output or both lie on the host. They go through in
// pieces, several at a time, so that copies overlap kernels and the data may outsize the GPU.
#pragma once

#include <span>

#include "engine/run/clips/clip_stage.hpp"

namespace sincline::detail {

/// [control] The jobs are of one kind, and have no state. The context's stream orders whichever
/// side lies on the device, and with `reads_device` all of the work. On return, the host's side is
/// done with.
void run_through_pipe(std::span<const StageJob> jobs, const ClipContext& context,
                      bool reads_device = false);

}  // namespace sincline::detail
