// Resamples a batch, in waves that each fit one image.
#pragma once

#include "gpu/opencl/driver/stream.hpp"
#include "gpu/opencl/resample/clip_taps.hpp"

namespace sincline::detail::opencl {

/// [control]
void resample(const Stream& stream, const Runtime& runtime, ClipTables& tables,
              std::span<const ClipJob> jobs, ClipFilter filter);

}  // namespace sincline::detail::opencl
