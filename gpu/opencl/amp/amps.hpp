// Amps, live and in batches.
#pragma once

#include "engine/processors/amp/clip_job.hpp"
#include "gpu/opencl/amp/program.hpp"
#include "gpu/opencl/driver/stream.hpp"

namespace sincline::detail::opencl {

/// [control] A tiled network with every float rounded to a half. Only its matrices mean anything.
[[nodiscard]] std::vector<std::uint16_t> halves_of(const HostMemory& network);

/// [worker] `in` and `out` are the job's rings, and `in` holds all that it needs.
void amplify(Context& context, cl_command_queue queue, const amp::Job& job, const Ring& in,
             const Ring& out);

/// [control]
void amplify(const Stream& stream, std::span<const amp::ClipJob> clips);

}  // namespace sincline::detail::opencl
