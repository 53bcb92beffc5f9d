// Chooses between images and buffers, and a size of work group, by timing a typical task.
#pragma once

#include "gpu/opencl/driver/context.hpp"

namespace sincline::detail::opencl {

/// [control] The answer is kept on disk. No result depends on it, but only the speed.
[[nodiscard]] Tuning tune(Context& context, Family family, Numbers numbers, bool has_images);

}  // namespace sincline::detail::opencl
