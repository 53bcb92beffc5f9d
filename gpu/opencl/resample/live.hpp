// Streams and banks, which share a kernel.
#pragma once

#include "engine/processors/resample/job.hpp"
#include "engine/run/bank/bank_job.hpp"
#include "gpu/opencl/driver/stream.hpp"

namespace sincline::detail::opencl {

/// [worker] The history holds all that it needs, and any ticks are on the device.
void resample(Context& context, cl_command_queue queue, const ResampleJob& job);

/// [control]
void advance(const Stream& stream, const BankJob& job);

}  // namespace sincline::detail::opencl
