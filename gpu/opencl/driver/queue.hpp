// Runs the steps of live streams.
#pragma once

#include "gpu/opencl/driver/context.hpp"

namespace sincline::detail::opencl {

/// [control]
[[nodiscard]] std::unique_ptr<Queue> make_queue(std::shared_ptr<Context> context);

}  // namespace sincline::detail::opencl
