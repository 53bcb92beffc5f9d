// The amp's program, for streams and for clips.
#pragma once

#include "gpu/opencl/driver/context.hpp"

namespace sincline::detail::opencl {

#include "gpu/opencl/amp/tasks.h"

extern const ProgramSpec amp_program;
inline constexpr Kernel<AmpTask> amp_kernel{amp_program, "amp"};

[[nodiscard]] inline Precision matrix_precision(const Context& context) noexcept {
    return context.settings().options.half_weights ? Precision::halves : Precision::floats;
}

}  // namespace sincline::detail::opencl
