// A libFuzzer target: any bytes are either refused with a FormatError, or load and play.
//
// With clang, configure with -DSINCLINE_SANITIZE=address,undefined,fuzzer-no-link, build
// sincline-fuzz-amp, and run it on a copy of a folder of small .nam files.
#include <sincline/error.hpp>

#include <cstdint>
#include <cstdlib>
#include <vector>

#include "engine/amp/cpu_network.hpp"
#include "engine/amp/model.hpp"

namespace {

namespace amp = sincline::detail::amp;

std::vector<float> play(const amp::CpuNetwork& network, int block) {
    constexpr int frames = 140;
    std::vector<float> state(network.state_bytes() / sizeof(float));
    network.reset(state.data());
    std::vector<float> input(frames), output(frames * network.outputs());
    for (int t = 0; t < frames; ++t) input[t] = static_cast<float>(t % 11 - 5) / 5;
    for (int t = 0; t < frames; t += block) {
        const std::vector<const float*> in(network.inputs(), &input[t]);
        std::vector<float*> out(network.outputs());
        for (int c = 0; c < network.outputs(); ++c) out[c] = &output[c * frames + t];
        network.process(state.data(), in.data(), out.data(), block);
    }
    return output;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    amp::Model model;
    try {
        model = amp::parse_model({reinterpret_cast<const char*>(data), size},
                                 static_cast<double>(size % 3) / 2);
    } catch (const sincline::FormatError&) {
        return 0;
    }
    // Half a second of it would take most of the fuzzer's time.
    if (model.program.warm_up_frames > 100) model.program.warm_up_frames = 100;
    const amp::CpuNetwork network{model.program};
    if (play(network, 140) != play(network, 35)) std::abort();
    return 0;
}
