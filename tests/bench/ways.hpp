// The ways of running that benchmarks set side by side.
#pragma once

#include <benchmark/benchmark.h>
#include <sincline/error.hpp>
#include <sincline/opencl.hpp>

#include <string>

namespace sincline::bench {

/// Calls work(location) for "auto", "cpu", "cuda", "resident", or for OpenCL, "images", "buffers"
/// or whichever it measures faster, "opencl". It skips a way that is absent.
template <class Work>
void on_way(benchmark::State& state, const std::string& way, Work work) try {
    if (way == "auto" || way == "cpu")
        return work(Location{way == "cpu" ? Backend::cpu : Backend::automatic});
    if (way == "cuda" || way == "resident") return work(Location{Backend::cuda});
    const OpenClDevice device{0,
                              {way == "images"    ? OpenClPath::images
                               : way == "buffers" ? OpenClPath::buffers
                                                  : OpenClPath::automatic}};
    work(device.location());
} catch (const BackendError& error) {
    state.SkipWithError(error.what());
}

}  // namespace sincline::bench
