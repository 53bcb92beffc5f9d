#include "gpu/opencl/resample/programs.hpp"

#include "gpu/opencl/driver/tuning.hpp"
#include "gpu/opencl/resample/sources.hpp"

namespace sincline::detail::opencl {
namespace {

constexpr std::size_t row_frames = 4096;

void define_macros(Macros& macros) {
    macros.define("spread_texels", spread_texels);
    macros.define("piece_bits", piece_bits);
    macros.define("cubic_bits", cubic_bits);
}

/// A block of a few channels.
void probe_stream(Probe& probe) {
    probe.add(
        filter_kernel,
        {.channels = 8,
         .outputs = 128,
         .width = 128,
         .out = probe.rows_of(row_frames),
         .rows = {0, 1, 2, 3},
         .ring_stride = 512,
         .ring_mask = 511,
         .row_stride = 208,
         .taps = 192,
         .up = 160,
         .down = 147,
         .period = 160,
         .ticks = -1},
        1, {.a = probe.zeros(4096), .b = probe.zeros(160 * 208), .w = probe.zeros(8 * row_frames)});
}

/// From 44.1 to 48 kHz.
void probe_clips(Probe& probe) {
    const u32 bundles = 2 * probe.units(), periods = 25, frames = periods * 147 + 200;
    probe.add(product_kernel,
              {.periods = periods,
               .columns = {0, frames, 2, 8 * bundles, 8 * bundles, 2},
               .out = probe.rows_of(row_frames),
               .frames = {0, periods * 160},
               .period = 160,
               .period_inputs = 147,
               .octets = 20,
               .window = 200},
              2 * bundles,
              {.a = probe.zeros(8 * bundles * frames),
               .b = probe.zeros(160 * 200),
               .w = probe.zeros(8 * bundles * row_frames)});
}

}  // namespace

constinit const ProgramSpec filter_program{
    .texts = {resample_sources::tasks_h, resample_sources::filter_cl},
    .kernels = {&filter_kernel},
    .macros = define_macros,
    .probe = probe_stream};

constinit const ProgramSpec clip_filter_program{
    .texts = {resample_sources::tasks_h, resample_sources::clips_cl},
    .kernels = {&spread_kernel, &product_kernel, &long_product_kernel, &interpolate_kernel},
    .macros = define_macros,
    .probe = probe_clips,
    .sources_fit_images = true};

}  // namespace sincline::detail::opencl
