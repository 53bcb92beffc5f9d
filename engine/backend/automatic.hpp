// Which GPU `automatic` weighs against the CPU.
#pragma once

#include <sincline/backend.hpp>

#include <optional>

namespace sincline::detail {

/// [control] The back end of GPU `index`: CUDA, or failing that OpenCL. Never one of OpenCL's CPUs.
[[nodiscard]] std::optional<Backend> automatic_gpu(int index);

}  // namespace sincline::detail
