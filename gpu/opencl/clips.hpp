// Resamples a batch, in waves that each fit one image.
#pragma once

#include "gpu/opencl/clip_taps.hpp"
#include "gpu/opencl/stream.hpp"

namespace sincline::detail::opencl {

/// [control]
void resample(const Stream& stream, const Bulk& bulk, ClipTables& tables,
              std::span<const ClipJob> jobs, ClipFilter filter);

}  // namespace sincline::detail::opencl
