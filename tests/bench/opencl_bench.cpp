// Batches of 256 clips of 10 s that lie on the device: OpenCL by images and by buffers, beside
// CUDA.
#include <sincline/batch_amp.hpp>
#include <sincline/batch_convolver.hpp>

#include "tests/bench/ways.hpp"
#include "tests/support/amp_models.hpp"
#include "tests/support/audio.hpp"

namespace sincline::bench {
namespace {

constexpr std::int64_t clips = 256, seconds = 10;

/// Each row has memory of its own.
Array noise_on(Location place, Frames frames) {
    const auto row = test::noise(1, frames);
    const Clip copy{{.data = row.samples.data(), .rows = clips, .frames = frames}, Scale{1}};
    return BatchResampler{}.run({&copy, 1}, {.location = place})[0];
}

/// Waits after each call, so the host's time counts too.
template <class Batch, class Clips>
void time_batch(benchmark::State& state, const Batch& batch, const Clips& work, std::int64_t rate) {
    batch.run(work)[0].wait();
    for ([[maybe_unused]] auto iteration : state) batch.run(work)[0].wait();
    state.counters["samples_per_s"] = {static_cast<double>(clips * seconds * rate),
                                       benchmark::Counter::kIsIterationInvariantRate};
}

void resample(benchmark::State& state, Location place, Rates rates) {
    const auto rate = static_cast<std::int64_t>(rates.in);
    const Array input = noise_on(place, seconds * rate);
    time_batch(state, BatchResampler{}, std::array{Clip{input.view(), rates}}, rate);
}

void convolve(benchmark::State& state, Location place, Rates) {
    const Array input = noise_on(place, seconds * 48'000), taps = noise_on(place, 48'000);
    time_batch(state, BatchConvolver{{.check_device_taps = false}},
               std::array{ConvolverClip{input.view(), Taps{taps.view()}}}, 48'000);
}

void amp(benchmark::State& state, Location place, Rates) {
    const Array input = noise_on(place, seconds * 48'000);
    time_batch(state, BatchAmp{},
               std::array{AmpClip{input.view(), AmpModel::parse(test::nam::standard()), 48'000}},
               48'000);
}

bool register_all() {
    const auto add = [](const std::string& name, auto work, Rates rates = {}) {
        for (const std::string way : {"images", "buffers", "opencl", "cuda"}) {
            benchmark::RegisterBenchmark(
                (name + "/" + way).c_str(),
                [=](benchmark::State& state) {
                    if (!automatic_gpu()) return state.SkipWithError("there is no GPU");
                    on_way(state, way, [&](Location place) { work(state, place, rates); });
                })
                ->UseRealTime()
                ->Unit(benchmark::kMillisecond);
        }
    };
    add("resample_44100_48000", resample, {44'100, 48'000});
    add("resample_48000_16000", resample, {48'000, 16'000});
    add("resample_16000_12347", resample, {16'000, 12'347});
    add("convolve", convolve);
    add("amp", amp);
    return true;
}

[[maybe_unused]] const bool registered = register_all();

}  // namespace
}  // namespace sincline::bench
