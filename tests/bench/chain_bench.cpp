// Stored chains at 48 kHz on one thread: in an engine's blocks, or as whole clips. It has only the
// loads that wide.py gives it.
#include <benchmark/benchmark.h>
#include <sincline/batch_chain.hpp>
#include <sincline/chain.hpp>
#include <sincline/engine.hpp>

#include <fstream>
#include <iomanip>
#include <iterator>

#include "tests/bench/given_loads.hpp"
#include "tests/support/audio.hpp"

namespace sincline::bench {
namespace {

constexpr std::int64_t rate = 48'000;

void in_blocks(benchmark::State& state, const ChainSpec& chain, int channels, Frames frames) {
    Engine engine{chain.build(rate, channels).processors,
                  {.channels = channels,
                   .block_frames = frames,
                   .backend = Backend::cpu,
                   .direct_on_cpu = true}};
    const auto input = test::noise(channels, frames);
    test::Audio<float> output{engine.output_channels(), engine.max_output_frames(frames)};
    while (state.KeepRunning())
        benchmark::DoNotOptimize(engine.process(input.view(), output.view()));
}

void whole(benchmark::State& state, const ChainSpec& chain, int channels, Frames frames) {
    const BatchChain batch{{.backend = Backend::cpu, .threads = 1}};
    const auto input = test::noise(channels, frames);
    const SpecClip clip{
        {input.samples.data(), SampleType::float32, channels, frames, 1, channels}, rate, chain};
    while (state.KeepRunning()) ChainJob{{&clip, 1}}.run(batch)[0].wait();
}

[[maybe_unused]] const bool registered =
    add_given_loads([](const std::string& name, std::istream& fields) {
        std::string path;
        int channels = 0;
        Frames frames = 0;
        bool streamed = false;
        fields >> std::quoted(path) >> channels >> frames >> streamed;
        const auto run = [=](benchmark::State& state) {
            std::ifstream file{path};
            const auto chain = ChainSpec::load(std::string{std::istreambuf_iterator{file}, {}});
            (streamed ? in_blocks : whole)(state, chain, channels, frames);
        };
        benchmark::RegisterBenchmark((name + "/sincline").c_str(), run);
    });

}  // namespace
}  // namespace sincline::bench
