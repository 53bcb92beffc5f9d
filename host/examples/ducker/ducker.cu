// nvcc compiles this for the CPU and CUDA. Any other compiler gives a processor for the CPU alone.
#include "ducker.hpp"

#include <sincline/custom.hpp>

#include <cmath>

namespace {

using sincline::CustomBlock;
using sincline::Frames;

struct Constants {
    float attack, release;
    Frames lookahead;
};

/// The CPU and the GPU share it, so either can take over from the other unheard.
SINCLINE_HOST_DEVICE void duck(const CustomBlock& block, int instance) {
    const Constants constants = *static_cast<const Constants*>(block.constants);
    const float* __restrict music = block.input(instance, 0);
    const float* __restrict voice = block.input(instance, 1) + constants.lookahead;
    float* __restrict out = block.output(instance);
    float level = block.state<float>(instance);
    for (Frames f = 0; f < block.frames; ++f) {
        const float peak = fabsf(voice[f]);
        level += (peak > level ? constants.attack : constants.release) * (peak - level);
        out[f] = music[f] / (1 + block.parameter(0, f) * level);
    }
    block.state<float>(instance) = level;
}

#ifdef __CUDACC__
__global__ void duck_kernel(CustomBlock block) {
    const int instance = blockIdx.x * blockDim.x + threadIdx.x;
    if (instance < block.instances) duck(block, instance);
}

int launch(const CustomBlock& block, void* stream) {
    duck_kernel<<<(block.instances + 31) / 32, 32, 0, static_cast<cudaStream_t>(stream)>>>(block);
    return cudaGetLastError();
}
#endif

}  // namespace

sincline::Processor make_ducker(std::int64_t rate) {
    const auto follow_within = [&](double seconds) {
        return static_cast<float>(-std::expm1(-1 / (seconds * static_cast<double>(rate))));
    };
    const Constants constants{follow_within(0.001), follow_within(0.1), rate / 500};

    sincline::CustomSpec spec;
    spec.rate = rate;
    spec.inputs = 2;
    spec.lookahead_frames = constants.lookahead;
    spec.state_bytes = sizeof(float);
    spec.constants = std::as_bytes(std::span{&constants, 1});
    spec.parameters = {{"depth", 10, 0, 100}};
    spec.cpu = [](const CustomBlock& block) {
        for (int instance = 0; instance < block.instances; ++instance) duck(block, instance);
    };
#ifdef __CUDACC__
    spec.cuda = launch;
#endif
    return sincline::Processor::custom(spec);
}
