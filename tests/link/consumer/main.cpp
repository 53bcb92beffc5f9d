#include <sincline/engine.hpp>

#include <algorithm>
#include <cstdio>
#include <vector>

int main() {
    using namespace sincline;
    const std::vector chain{Processor::resampler({.in_rate = 44'100, .out_rate = 48'000})};
    try {
        const Engine refused{chain, {.channels = 0}};
    } catch (const ConfigError& error) {
        std::printf("refused: %s\n", error.what());
    }

    Engine engine{chain, {.channels = 1, .block_frames = 64, .backend = Backend::cpu}};
    engine.set_offline(true);
    std::vector<float> in(4410), out(4800);
    in[1470] = 1;
    const Progress step = engine.process(ConstAudioView::interleaved(in.data(), 1, 4410),
                                         AudioView::interleaved(out.data(), 1, 4800));
    const auto peak = std::ranges::max_element(out) - out.begin() - engine.latency_frames();
    std::printf("%s: peak at %d\n", version(), static_cast<int>(peak));
    return step.status == Status::ok ? 0 : 1;
}
