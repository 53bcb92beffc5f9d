// Runs jobs on a GPU through mapped memory: no copies are launched, and the fence is a flag.
#pragma once

#include <memory>

#include "gpu/cuda/driver/context.hpp"

namespace sincline::detail::cuda {

/// [control] With `resident`, a kernel stays on the device and polls for each step. Launches
/// go to `stream`, or by default to a new one of the highest priority.
[[nodiscard]] std::unique_ptr<Queue> make_queue(std::shared_ptr<Context> context, bool resident,
                                                std::shared_ptr<CUstream_st> stream = {});

}  // namespace sincline::detail::cuda
