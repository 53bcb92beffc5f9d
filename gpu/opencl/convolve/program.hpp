// The convolver's program, for streams and for clips.
#pragma once

#include "gpu/opencl/driver/program.hpp"

namespace sincline::detail::opencl {

#include "gpu/opencl/convolve/tasks.h"

/// The program's table has a texel of exp(i pi n / twiddles) for each n below this.
inline constexpr int twiddles = 16'384;

extern const ProgramSpec convolve_program;
inline constexpr Kernel<ForwardTask> forward_kernel{convolve_program, "forward"};
inline constexpr Kernel<InverseTask> inverse_kernel{convolve_program, "inverse"};
inline constexpr Kernel<MultiplyTask> multiply_kernel{convolve_program, "multiply"};
inline constexpr Kernel<OutputTask> output_kernel{convolve_program, "output"};
inline constexpr Kernel<SumTask> sum_spectra_kernel{convolve_program, "sum_spectra"};
inline constexpr Kernel<FlagTask> flag_kernel{convolve_program, "flag"};

}  // namespace sincline::detail::opencl
