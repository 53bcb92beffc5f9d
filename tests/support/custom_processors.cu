#include "tests/support/custom_processors.hpp"

#include <sincline/custom.hpp>

namespace sincline::test {
namespace {

struct Fir {
    Frames taps, lookahead;

    SINCLINE_HOST_DEVICE void operator()(const CustomBlock& block, int instance) const {
        for (Frames f = 0; f < block.frames; ++f) {
            float sum = 0;
            for (Frames k = 0; k < taps; ++k)
                sum += static_cast<const float*>(block.constants)[k] *
                       block.input(instance)[f + lookahead - k];
            block.output(instance)[f] = sum;
        }
    }
};

struct Oscillator {
    SINCLINE_HOST_DEVICE void operator()(const CustomBlock& block, int instance) const {
        auto& phase = block.state<std::uint32_t>(instance);
        for (Frames f = 0; f < block.frames; ++f) {
            const float saw = static_cast<float>(phase) * 0x1p-32F;
            block.output(instance, 0)[f] = block.input(instance)[f] * saw;
            block.output(instance, 1)[f] = saw;
            phase += static_cast<std::uint32_t>(block.parameter(0, f));
        }
    }
};

#ifdef __CUDACC__
template <class Work>
__global__ void each_instance(CustomBlock block, Work work) {
    work(block, static_cast<int>(blockIdx.x));
}
#endif

template <class Work>
Processor make(CustomSpec spec, Work work) {
    spec.rate = 48'000;
    spec.cpu = [work](const CustomBlock& block) {
        for (int instance = 0; instance < block.instances; ++instance) work(block, instance);
    };
#ifdef __CUDACC__
    spec.cuda = [work](const CustomBlock& block, void* stream) {
        each_instance<<<block.instances, 1, 0, static_cast<cudaStream_t>(stream)>>>(block, work);
        return static_cast<int>(cudaGetLastError());
    };
#endif
    return Processor::custom(spec);
}

}  // namespace

Processor make_fir(const std::vector<float>& taps, Frames lookahead) {
    CustomSpec spec;
    spec.history_frames = std::ssize(taps) - 1 - lookahead;
    spec.lookahead_frames = lookahead;
    spec.constants = std::as_bytes(std::span{taps});
    return make(spec, Fir{std::ssize(taps), lookahead});
}

Processor make_oscillator(Frames tail_frames) {
    const std::uint32_t phase = 1U << 30U;
    CustomSpec spec;
    spec.outputs = 2;
    spec.tail_frames = tail_frames;
    spec.state_bytes = sizeof phase;
    spec.initial_state = std::as_bytes(std::span{&phase, 1});
    spec.parameters = {{"step", 3e6F, 0, 1e8F}};
    return make(spec, Oscillator{});
}

}  // namespace sincline::test
