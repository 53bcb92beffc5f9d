#include "gpu/opencl/amp/program.hpp"

#include <array>

#include "engine/processors/amp/curve_fits.hpp"
#include "engine/processors/amp/program.hpp"
#include "gpu/opencl/amp/sources.hpp"
#include "gpu/opencl/driver/tuning.hpp"

namespace sincline::detail::opencl {
namespace {

void define_macros(Macros& macros) {
    using namespace amp::fits;
    using enum amp::Curve;
    using enum amp::OpKind;
#define DEFINE(name) macros.define(#name, name)
    DEFINE(tanh), DEFINE(leaky), DEFINE(leaky_clamp), DEFINE(sigmoid), DEFINE(silu);
    DEFINE(hardswish), DEFINE(softsign), DEFINE(rough_tanh);
    DEFINE(conv), DEFINE(activate), DEFINE(scale);
    DEFINE(tanh_end), DEFINE(sigmoid_end), DEFINE(p1), DEFINE(p2), DEFINE(p3), DEFINE(p4);
    DEFINE(q1), DEFINE(q2), DEFINE(q3), DEFINE(q4);
    DEFINE(rough_p), DEFINE(rough_q), DEFINE(rough_r), DEFINE(rough_s), DEFINE(rough_u);
#undef DEFINE
}

/// A layer as wide as the standard model's, 20 times.
void probe_amp(Probe& probe) {
    struct Network {
        Header header{.input = {0, 1, 63, 1}, .output = {0, 1, 63, 1}, .steps = 20};
        Step steps[20]{};
        float weights[2048]{};
    } network;
    for (Step& step : network.steps) {
        step = {.in = {64, 16, 127, 16},
                .out = {64 + 2048, 16, 63, 16},
                .kind = static_cast<u8>(amp::OpKind::conv),
                .taps = 3,
                .dilation = 8,
                .weights = offsetof(Network, weights) / 4};
    }
    const std::array<float, 4096> matrices{};
    const Texels texels = probe.precision == Precision::halves ? Texels::halves : Texels::floats;
    // As many groups as a batch has, since a large one is quick only with a unit to itself.
    const u32 groups = probe.units() * (probe.context.limits().is_gpu ? 8 : 1);
    probe.add(amp_kernel,
              {.out = probe.rows_of(4096),
               .run = {0, 64},
               .output = {0, 64},
               .state_stride = 4096,
               .inputs = 1,
               .outputs = 1},
              groups,
              {.b = probe.copy_of(matrices.data(), sizeof matrices, texels),
               .x = probe.zeros(groups << 12),
               .y = probe.copy_of(&network, sizeof network),
               .z = probe.zeros(groups << 12)});
}

}  // namespace

constinit const ProgramSpec amp_program{.texts = {amp_sources::tasks_h, amp_sources::amp_cl},
                                        .kernels = {&amp_kernel},
                                        .macros = define_macros,
                                        .probe = probe_amp};

}  // namespace sincline::detail::opencl
