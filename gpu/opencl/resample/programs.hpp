// The resampler's programs: one for streams and banks, and one for clips.
#pragma once

#include "gpu/opencl/driver/program.hpp"

namespace sincline::detail::opencl {

#include "gpu/opencl/resample/tasks.h"

/// For each work group.
inline constexpr int spread_texels = 2048;
/// After the point.
inline constexpr int piece_bits = 40, cubic_bits = 44;

extern const ProgramSpec filter_program;
inline constexpr Kernel<FilterTask> filter_kernel{filter_program, "filter"};

extern const ProgramSpec clip_filter_program;
inline constexpr Kernel<SpreadTask> spread_kernel{clip_filter_program, "spread"};
inline constexpr Kernel<ProductTask> product_kernel{clip_filter_program, "product"};
/// The same, summed in runs.
inline constexpr Kernel<ProductTask> long_product_kernel{clip_filter_program, "long_product"};
inline constexpr Kernel<InterpolateTask> interpolate_kernel{clip_filter_program, "interpolate"};

}  // namespace sincline::detail::opencl
