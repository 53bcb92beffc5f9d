#include "gpu/opencl/amp/program.hpp"

#include <algorithm>
#include <utility>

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

/// With weights of 0, which are as slow as any others.
struct ProbeNetwork {
    Header header{.input = {0, 1, 63, 1}, .output = {0, 1, 63, 1}, .steps = 20};
    Step steps[20]{};
    float weights[14'400]{};
};

constexpr u32 first_weight = offsetof(ProbeNetwork, weights) / sizeof(float);

void add_network(Probe& probe, const Kernel<AmpTask>& kernel, const ProbeNetwork& network,
                 i64 state_floats, i64 frames) {
    const std::vector<std::byte> matrices(sizeof network);
    const Texels texels = probe.precision == Precision::halves ? Texels::halves : Texels::floats;
    // A full device, since a large group is quick only with a unit to itself.
    const i64 groups = groups_at_once(probe.context.limits(), state_floats * sizeof(float));
    probe.add(kernel,
              {.out = probe.rows_of(frames),
               .run = {0, frames},
               .output = {0, frames},
               .state_stride = state_floats,
               .inputs = 1,
               .outputs = 1},
              groups,
              {.b = probe.copy_of(matrices.data(), matrices.size(), texels),
               .x = probe.zeros(groups * frames),
               .y = probe.copy_of(&network, sizeof network),
               .z = probe.zeros(groups * state_floats)});
}

/// One chunk of the standard model's widest convolution, which sets a stream's round trip.
void probe_stream(Probe& probe) {
    const auto network = std::make_unique<ProbeNetwork>();
    for (Step& step : network->steps) {
        step = {.in = {64, 16, 127, 16},
                .out = {64 + 2048, 16, 63, 16},
                .kind = static_cast<u8>(amp::OpKind::conv),
                .taps = 3,
                .dilation = 8,
                .weights = first_weight};
    }
    add_network(probe, amp_kernel, *network, 4096, 64);
}

/// A few chunks of the standard model, with shorter dilations. Its second stack has half the items
/// of its first, so it leaves part of a large group idle, and no two layers share a state.
void probe_clips(Probe& probe) {
    constexpr int layers = 10;
    constexpr u32 ring_frames = 128, taps = 3;
    const auto network = std::make_unique<ProbeNetwork>();
    u32 state_floats = 64, weights = first_weight;
    Step* step = network->steps;
    for (const u32 width : {16U, 8U}) {
        const auto ring = [&] {
            return Track{std::exchange(state_floats, state_floats + ring_frames * width), width,
                         ring_frames - 1, static_cast<i32>(width)};
        };
        const Track sum = ring();
        Track in = ring();
        for (int layer = 0; layer < layers; ++layer, ++step) {
            *step = {.in = in,
                     .side = network->header.input,
                     .out = ring(),
                     .sum = sum,
                     .layers = layer == 0 ? layers : 0,
                     .taps = taps,
                     .dilation = std::min(1 << layer, 32),
                     .weights = weights,
                     .curve = static_cast<u8>(amp::Curve::tanh)};
            in = step->out;
            weights += (4 + (taps + 1) * width) * width;
        }
    }
    add_network(probe, amp_clip_kernel, *network, state_floats, 256);
}

}  // namespace

constinit const ProgramSpec amp_program{.texts = {amp_sources::tasks_h, amp_sources::amp_cl},
                                        .kernels = {&amp_kernel},
                                        .macros = define_macros,
                                        .probe = probe_stream};

constinit const ProgramSpec amp_clip_program{.texts = {amp_sources::tasks_h, amp_sources::amp_cl},
                                             .kernels = {&amp_clip_kernel},
                                             .macros = define_macros,
                                             .probe = probe_clips,
                                             .probe_name = "clips"};

i64 groups_at_once(const Limits& limits, i64 state_bytes) noexcept {
    const i64 room = std::min(limits.buffer_bytes, limits.memory_bytes / 32);
    return std::clamp<i64>(room / state_bytes, 1, limits.budget.units * (limits.is_gpu ? 8 : 1));
}

}  // namespace sincline::detail::opencl
