// Plays audio through the real-time engine as a sound card would, and reports how it went.
#include "host/demo/clip.hpp"
#include "host/demo/paced_run.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"
#include "host/options/arguments.hpp"

namespace sincline::host {
namespace {

constexpr Frames demo_block_frames = 64;
constexpr double max_seconds = 600;

struct Options {
    std::optional<std::string> file;
    std::optional<double> seconds;
};

void add_options(CLI::App& app, Options& options) {
    add_value(app, "FILE", " ", "Play this, rather than audio that the demo makes itself",
              [&](const std::string& text) { options.file = text; });
    add_value(app, "--seconds", "N", "Stop after this long (default: 3, or up to 10 of a file)",
              [&](const std::string& text) {
                  options.seconds = parse_amount(text, 0.001, max_seconds, "seconds");
              })
        ->take_last();
}

Engine make_engine(const Clip& clip, std::int64_t out_rate, const DeviceInfo& device) {
    try {
        return {{Processor::resampler({.in_rate = clip.rate, .out_rate = out_rate})},
                {.channels = clip.channels,
                 .block_frames = demo_block_frames,
                 .constant_block = true,
                 .backend = device.backend,
                 .device = device.index}};
    } catch (const ConfigError& error) {
        throw FileError{clip.title, error.what()};
    }
}

/// On the first GPU that works, or else on the CPU, with the reason in its detail.
std::pair<Engine, DeviceInfo> start_engine(const Clip& clip, std::int64_t out_rate) {
    const std::vector<DeviceInfo> devices = list_devices();
    std::string why;
    for (const DeviceInfo& device : devices) {
        if (device.backend == Backend::cuda) why = device.detail;
        if (!device.available || !device.is_gpu) continue;
        try {
            return {make_engine(clip, out_rate, device), device};
        } catch (const BackendError& error) {
            why = error.what();
        }
    }
    DeviceInfo cpu = devices.front();
    cpu.detail += "; no GPU: " + why;
    return {make_engine(clip, out_rate, cpu), cpu};
}

void print_row(std::string label, const std::string& text) {
    label.resize(13, ' ');
    print(label + printable(text) + "\n");
}

double seconds_of(Frames frames, std::int64_t rate) {
    return static_cast<double>(frames) / static_cast<double>(rate);
}

void print_results(const EngineStats& stats) {
    print_row("Blocks", std::to_string(stats.on_time_chunks) + " on time, " +
                            std::to_string(stats.rescued_chunks + stats.lost_chunks) + " late (" +
                            std::to_string(stats.rescued_chunks) + " rescued, " +
                            std::to_string(stats.lost_chunks) + " lost)");
    const RoundTrips& trips = stats.round_trips;
    print_row("Round trip", "median " + decimal(trips.median_us, 0) + " us, 99% " +
                                decimal(trips.p99_us, 0) + " us, 99.9% " +
                                decimal(trips.p999_us, 0) + " us, worst " +
                                decimal(trips.max_us, 0) + " us");
    if (stats.device_failure) {
        warn(std::string{"the GPU failed, and the CPU took over: "} + stats.device_failure);
    }
}

void run_demo(const Options& options) {
    const Clip clip = options.file ? load_clip(*options.file, options.seconds.value_or(10))
                                   : synthesise_clip(options.seconds.value_or(3));
    const std::int64_t out_rate = clip.rate == 48'000 ? 44'100 : 48'000;
    auto [engine, device] = start_engine(clip, out_rate);

    print_row("Playing", decimal(seconds_of(clip.frames(), clip.rate), 1) + " s of " + clip.title +
                             ", in real time (no sound is made)");
    print_row("Conversion", std::to_string(clip.rate) + " to " + std::to_string(out_rate) +
                                " Hz, " + counted(clip.channels, "channel") + ", blocks of " +
                                counted(demo_block_frames, "frame") + " (" +
                                decimal(1e3 * seconds_of(demo_block_frames, clip.rate), 2) +
                                " ms)");
    print_row("Back end", name(engine.backend()) + (": " + device.name) +
                              (device.detail.empty() ? "" : " (" + device.detail + ")"));
    print_row("Latency", counted(engine.latency_frames(), "frame") + " (" +
                             decimal(1e3 * seconds_of(engine.latency_frames(), out_rate), 2) +
                             " ms), fixed");
    print_row("Guarantee", engine.guarantee() == Guarantee::exact
                               ? "exact: a late block is rescued on the CPU, and cannot be heard"
                               : "fade: the CPU cannot cover this load, so a late block is lost");
    play_paced(engine, clip, demo_block_frames);
    print_results(engine.stats());
}

int run(int argc, char** argv) {
    Options options;
    const std::optional<int> status = parse_arguments(
        argc, argv, "sincline-demo",
        "Resamples audio in real time, in 64-frame blocks, on a GPU if there is one, and reports\n"
        "the latency and the late blocks. It needs no sound card, and makes no sound.",
        [&](CLI::App& app) { add_options(app, options); });
    if (!status) run_demo(options);
    return status.value_or(0);
}

}  // namespace
}  // namespace sincline::host

int main(int argc, char** argv) {
    return sincline::host::run_program("sincline-demo",
                                       [&] { return sincline::host::run(argc, argv); });
}
