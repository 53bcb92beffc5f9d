// The drop-in beside the system's libsamplerate, through src_process on one thread. Each row also
// gives the junk under the same calls, so that speed is read beside quality.
#include <benchmark/benchmark.h>

#include <map>

#include "tests/bench/given_loads.hpp"
#include "tests/compat/libraries.hpp"

namespace sincline::bench {
namespace {

using namespace test;
using namespace test::compat;

struct Load {
    std::string name;
    Schedule schedule;
    double least, most;  ///< Of the ratio.
    bool graded = true;
};

void stream(benchmark::State& state, const Library& (*load_library)(), int type, int channels,
            const Load& load) {
    const Library& library = load_library();
    const Library::State converter = library.open(type, channels);
    const Audio<float> input = noise(channels, load.schedule(0).frames);
    Audio<float> output{channels, 2 * load.schedule(0).room};
    // Each repetition goes on through the schedule, so that together they cover a long sweep.
    static std::map<std::string, int> calls;
    const std::string key = load.name + std::to_string(type) + (&library == &drop_in() ? "+" : "");
    int& number = calls[key + std::to_string(channels)];
    Frames made = 0;
    const auto call = [&] {
        const Call next = load.schedule(number++);
        SRC_DATA data{input.samples.data(),
                      output.samples.data(),
                      next.frames,
                      next.room,
                      0,
                      0,
                      0,
                      next.ratio};
        library.src_process(converter.get(), &data);
        return data.output_frames_gen;
    };
    while (call() == 0) continue;
    while (state.KeepRunning()) made += call();
    state.SetItemsProcessed(made * channels);

    if (type > SRC_SINC_FASTEST || !load.graded) return;
    static std::map<std::string, double> graded;
    if (!graded.contains(key)) {
        graded[key] = respond(library, type, load.schedule, load.least, load.most, 3'000).junk_db;
    }
    state.counters["junk_dB"] = graded[key];
}

Load fixed(const std::string& name, double ratio, Frames block = 1024) {
    return {name, steady(ratio, block), ratio, ratio};
}

Load drift(const std::string& name, double ratio, Frames block = 1024) {
    return {name, drifting(ratio, block), ratio * 0.9999, ratio * 1.0001};
}

Load ramp(const std::string& name, double from, double to, int calls) {
    return {name, sweeping(from, to, calls, 1024), std::min(from, to), std::max(from, to)};
}

void add_given(const std::string& name, std::istream& fields) {
    int type = 0, channels = 0;
    double ratio = 0;
    Frames block = 0;
    bool drifts = false;
    fields >> type >> channels >> ratio >> block >> drifts;
    Load load = (drifts ? drift : fixed)(name, ratio, block);
    load.graded = false;
    benchmark::RegisterBenchmark((name + "/sincline").c_str(), stream, drop_in, type, channels,
                                 load);
    benchmark::RegisterBenchmark((name + "/libsamplerate").c_str(), stream, original, type,
                                 channels, load);
}

bool register_all() {
    if (add_given_loads(add_given)) return true;
    const auto add = [](int type, const Load& load) {
        const std::string title = std::array{"best", "medium", "fastest", "hold", "linear"}[type];
        for (const int channels : {1, 2}) {
            const std::string name = title + ", " + load.name + "/" + std::to_string(channels);
            benchmark::RegisterBenchmark((name + "/drop-in").c_str(), stream, drop_in, type,
                                         channels, load);
            benchmark::RegisterBenchmark((name + "/original").c_str(), stream, original, type,
                                         channels, load);
        }
    };
    constexpr double up = 48'000 / 44'100.0, down = 44'100 / 48'000.0;
    const Load common = fixed("44.1 to 48 kHz", up);
    for (const Load& load :
         {common, fixed("48 to 44.1 kHz", down), fixed("48 to 96 kHz", 2),
          fixed("48 to 16 kHz", 1 / 3.0), fixed("ratio 0.7071…", std::numbers::sqrt2 / 2),
          fixed("ratio 0.01", 0.01), drift("drift about 1", 1),
          drift("drift about 48 to 44.1 kHz", down),
          ramp("ramp from 1 to 2 in 100 calls", 1, 2, 100),
          ramp("ramp from 1 to 0.5 in 100 calls", 1, 0.5, 100),
          ramp("ramp from 1 to 0.2 in 1 call", 1, 0.2, 1),
          fixed("44.1 to 48 kHz, 256 frames", up, 256), fixed("44.1 to 48 kHz, 64 frames", up, 64),
          fixed("44.1 to 48 kHz, 1 frame", up, 1)}) {
        add(SRC_SINC_BEST_QUALITY, load);
    }
    for (const int type : {SRC_SINC_MEDIUM_QUALITY, SRC_SINC_FASTEST}) {
        add(type, common);
        add(type, drift("drift about 48 to 44.1 kHz", down));
        add(type, fixed("44.1 to 48 kHz, 64 frames", up, 64));
    }
    for (const int type : {SRC_ZERO_ORDER_HOLD, SRC_LINEAR}) add(type, common);
    return true;
}

[[maybe_unused]] const bool registered = register_all();

}  // namespace
}  // namespace sincline::bench
