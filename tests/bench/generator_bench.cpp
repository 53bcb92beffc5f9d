// The generator's steps a second, for each stream. Conditioning and results lie where it works.
#include <benchmark/benchmark.h>
#include <sincline/generator.hpp>

#include <vector>

#include "engine/device/storage.hpp"
#include "tests/support/wavenet.hpp"

namespace sincline::bench {
namespace {

enum class Input : std::uint8_t { conditioning, mel };

void run(benchmark::State& state, const GeneratorModel& model, Backend backend, Precision precision,
         Input input) try {
    const auto streams = state.range(0);
    const GeneratorInfo& info = model.info();
    const MelRecipe recipe = info.mel.value_or(MelRecipe{});
    const Location place{backend};
    Generator generator{model, {.precision = precision, .location = place, .threads = 1}};
    std::vector<StreamId> ids(streams);
    for (StreamId& id : ids) id = generator.add();

    // Each stream has input of its own, or the cache would hold it all.
    const Frames steps = streams > 64 ? 256 : 4096;
    const Frames values = input == Input::mel ? steps / recipe.hop * recipe.bands
                                              : steps * info.layers * 2 * info.residual_channels;
    const auto row = test::uniform(values, -1, 1, 1);
    const std::size_t row_bytes = row.size() * sizeof(float);
    const auto runtime = detail::open_runtime(place);
    const detail::Storage rows{runtime, streams * row_bytes, nullptr};
    for (std::int64_t i = 0; i < streams; ++i) {
        const void* from = i == 0 ? static_cast<const void*>(row.data()) : rows.data();
        runtime->copy(rows.data() + i * row_bytes, from, row_bytes, nullptr);
    }
    GeneratorChunk chunk;
    (input == Input::mel ? chunk.mel : chunk.conditioning) =
        ArrayView{rows.data(), SampleType::float32, streams, values, values, 1, place};

    generator.run(ids, chunk).audio.wait();
    for ([[maybe_unused]] auto iteration : state) generator.run(ids, chunk).audio.wait();
    state.counters["steps_per_s"] = {static_cast<double>(steps),
                                     benchmark::Counter::kIsIterationInvariantRate};
} catch (const Error& error) {
    state.SkipWithError(error.what());
}

/// L = 20, A = 256 and dilations to 512.
void usual(benchmark::State& state, int residual, int skip, Precision precision) {
    run(state, test::Wavenet{{20, residual, skip, 256, 512, true}}.model(), Backend::cuda,
        precision, Input::conditioning);
}

void shipped(benchmark::State& state, Backend backend, Precision precision) {
    run(state, GeneratorModel::shipped(), backend, precision, Input::mel);
}

using enum Precision;

BENCHMARK_CAPTURE(usual, r64_s128_fp16, 64, 128, fp16)
    ->Arg(1)
    ->Arg(64)
    ->Arg(264)
    ->Arg(512)
    ->Arg(2048)
    ->Arg(4096)
    ->UseRealTime();
BENCHMARK_CAPTURE(usual, r64_s128_fp32, 64, 128, fp32)
    ->Arg(1)
    ->Arg(16)
    ->Arg(64)
    ->Arg(264)
    ->Arg(1024)
    ->UseRealTime();
BENCHMARK_CAPTURE(usual, r128_s256_fp16, 128, 256, fp16)->Arg(1)->Arg(264)->UseRealTime();
BENCHMARK_CAPTURE(usual, r256_s256_fp16, 256, 256, fp16)->Arg(1)->UseRealTime();
BENCHMARK_CAPTURE(shipped, cuda_fp16, Backend::cuda, fp16)
    ->Arg(1)
    ->Arg(264)
    ->Arg(2048)
    ->UseRealTime();
BENCHMARK_CAPTURE(shipped, cpu_fp32, Backend::cpu, fp32)->Arg(1)->Arg(8)->UseRealTime();
BENCHMARK_CAPTURE(shipped, cpu_fp16, Backend::cpu, fp16)->Arg(1)->UseRealTime();

}  // namespace
}  // namespace sincline::bench
