#include "gpu/opencl/convolve/program.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "gpu/opencl/convolve/sources.hpp"
#include "gpu/opencl/driver/tuning.hpp"

namespace sincline::detail::opencl {
namespace {

std::unique_ptr<DeviceBuffer> make_twiddles(BufferPool& pool) {
    std::vector<std::array<float, 4>> table(twiddles);
    for (int n = 0; n < twiddles; ++n) {
        const double angle = std::numbers::pi * n / twiddles;
        table[n] = {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
    }
    return pool.make(twiddles * sizeof table[0], Texels::floats, table.data());
}

void probe_convolver(Probe& probe) {
    // 64 terms for each piece.
    const u32 pieces = 4 * probe.units();
    std::array<u32, 256> lists{0, 64};
    for (u32 term = 0; term < 64; ++term) lists[2 + 3 * term + 1] = lists[2 + 3 * term + 2] = term;
    probe.add(multiply_kernel,
              {.paths = {.terms = 2, .indices = 64},
               .sums = pieces << 12,
               .inputs = 1,
               .outputs = 1,
               .slots = 64,
               .ages = 64,
               .size = 32 * pieces},
              pieces,
              {.b = probe.zeros(pieces << 12),
               .w = probe.copy_of(lists.data(), sizeof lists),
               .x = probe.zeros((pieces << 12) + 64 * pieces)});
    // The sums hardly mind the size of a group, but the transforms do.
    const u32 size = 4096;
    probe.add(forward_kernel,
              {.size = size,
               .in = probe.rows_of(size),
               .heard = {0, pieces * size},
               .bins = {0, 32, size},
               .slot_floats = 2 * size,
               .rows = 1,
               .slots = pieces},
              pieces,
              {.a = probe.context.table_of(convolve_program),
               .w = probe.zeros(pieces * size),
               .x = probe.zeros(2 * pieces * size)});
}

}  // namespace

constinit const ProgramSpec convolve_program{
    .texts = {convolve_sources::tasks_h, convolve_sources::transform_cl,
              convolve_sources::convolve_cl},
    .kernels = {&forward_kernel, &inverse_kernel, &multiply_kernel, &output_kernel,
                &sum_spectra_kernel, &flag_kernel},
    .macros = [](Macros& macros) { macros.define("twiddles", twiddles); },
    .probe = probe_convolver,
    .make_table = make_twiddles};

}  // namespace sincline::detail::opencl
