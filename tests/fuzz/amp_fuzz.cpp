// A libFuzzer target: any bytes are either refused with a FormatError, or load and play.
//
// With clang, configure with -DSINCLINE_SANITIZE=address,undefined,fuzzer-no-link, build
// sincline-fuzz-amp, and run it on a copy of a folder of small .nam files.
#include <sincline/error.hpp>

#include <cstdint>
#include <cstdlib>
#include <vector>

#include "engine/processors/amp/model.hpp"
#include "engine/processors/amp/network.hpp"

namespace {

namespace amp = sincline::detail::amp;

std::vector<float> play(const amp::CpuNetwork& network, int block) {
    constexpr int frames = 120;
    std::vector<float> state(network.state_bytes() / sizeof(float));
    network.reset(state.data());
    std::vector<float> output(frames * network.outputs());
    for (int t = 0; t < frames; t += block) {
        const amp::Chunk chunk = network.open(state.data(), block);
        for (int c = 0; c < network.inputs(); ++c) {
            for (int i = 0; i < block; ++i)
                network.input(chunk, c)[i] = static_cast<float>((t + i) % 11 - 5) / 5;
        }
        network.run({&chunk, 1});
        for (int c = 0; c < network.outputs(); ++c) {
            for (int i = 0; i < block; ++i)
                output[c * frames + t + i] =
                    sincline::detail::sanitized(network.output(chunk, c)[i]);
        }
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
    const amp::Network network{model.program};
    if (play(network.cpu, 60) != play(network.cpu, 24)) std::abort();
    return 0;
}
