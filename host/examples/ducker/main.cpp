// Plays the ducker between a resampler and a convolver. Give it `cuda` to run them on a GPU.
#include <sincline/engine.hpp>

#include <cstdio>
#include <string_view>

#include "ducker.hpp"

int main(int count, char** words) try {
    using namespace sincline;
    const bool cuda = count > 1 && std::string_view{words[1]} == "cuda";
    const float taps[] = {0.5F, 0.25F, 0.25F};
    const Response room = Response::of_channels(ConstAudioView::interleaved(taps, 1, 3), 48'000, 1);
    Engine engine{
        {Processor::resampler({44'100, 48'000}), make_ducker(48'000), Processor::convolver(room)},
        {.block_frames = 441, .backend = cuda ? Backend::cuda : Backend::cpu}};
    engine.set_offline(true);
    if (engine.set_parameter({.processor = 1, .value = 30, .frame = 44'100}) != Status::ok)
        return 1;

    std::vector<float> in(2 * 441, 0.1F), out(480);
    for (int block = 1; block <= 200; ++block) {
        const Progress step = engine.process(ConstAudioView::interleaved(in.data(), 2, 441),
                                             AudioView::interleaved(out.data(), 1, 480));
        if (step.status != Status::ok) return 1;
        if (block % 100 == 0) std::printf("%s: %.3f\n", name(engine.backend()), out.back());
    }
} catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
}
