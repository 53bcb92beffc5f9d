// The amp's kernel, which is tuned once for streams and once for clips.
#pragma once

#include "gpu/opencl/driver/context.hpp"

namespace sincline::detail::opencl {

#include "gpu/opencl/amp/tasks.h"

extern const ProgramSpec amp_program;
inline constexpr Kernel<AmpTask> amp_kernel{amp_program, "amp"};

extern const ProgramSpec amp_clip_program;
inline constexpr Kernel<AmpTask> amp_clip_kernel{amp_clip_program, "amp"};

/// The work groups that a batch runs at once, each with a state of its own.
[[nodiscard]] i64 groups_at_once(const Limits& limits, i64 state_bytes) noexcept;

[[nodiscard]] inline Precision matrix_precision(const Context& context) noexcept {
    return context.settings().options.half_weights ? Precision::halves : Precision::floats;
}

}  // namespace sincline::detail::opencl
