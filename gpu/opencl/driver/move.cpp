#include "gpu/opencl/driver/move.hpp"

#include "gpu/opencl/driver/sources.hpp"

namespace sincline::detail::opencl {

constinit const ProgramSpec move_program{
    .texts = {driver_sources::move_cl}, .kernels = {&move_kernel}, .macros = [](Macros& macros) {
        macros.define("moved_frames", moved_frames);
    }};

}  // namespace sincline::detail::opencl
