#include "host/daw/options.hpp"

#include "host/options/arguments.hpp"
#include "host/options/rate.hpp"

#include <algorithm>
#include <cmath>

namespace sincline::host::daw {
namespace {

using Text = const std::string&;

std::pair<std::string, std::string> split(Text text) {
    const std::size_t colon = text.find(':');
    if (colon == std::string::npos)
        throw ConfigError{"'" + text + "' is not two numbers with a colon between"};
    return {text.substr(0, colon), text.substr(colon + 1)};
}

/// Of the mix.
Frames frames_of(const Options& options, Text seconds, double least = 0) {
    constexpr double max_seconds = 86'400;
    return std::llround(parse_amount(seconds, least, max_seconds, "seconds") *
                        static_cast<double>(options.mixer.rate));
}

/// It also widens the mixer's range, which is then no more than the script needs.
double take_speed(Options& options, Text text) {
    const double value = parse_amount(text, 0.25, 4, "");
    SpeedRange& range = options.mixer.speeds;
    range = {std::min(range.slowest, value), std::max(range.fastest, value)};
    return value;
}

void add_event(Script& script, const Event& event) {
    std::vector<Event>& events = script.events;
    events.insert(std::ranges::upper_bound(events, event.at, {}, &Event::at), event);
}

/// Options are taken in the order of these calls. Times need the rate, and a seek keeps the loop.
void add_transport_options(CLI::App& app, Options& options) {
    Script& script = options.script;
    add_value(app, "--rate", "HZ", "Of the mix (default: 48k)",
              [&](Text text) { options.mixer.rate = parse_rate(text); });
    add_value(
        app, "--seconds", "N", "How long to play (default: 3, or to the end of the files)",
        [&](Text text) { script.frames = std::max<Frames>(frames_of(options, text, 0.01), 1); });
    add_value(app, "--start", "TIME", "Where to begin",
              [&](Text text) { script.start.position = frames_of(options, text); });
    add_value(app, "--loop", "START:END", "Go round between these", [&](Text text) {
        const auto [start, end] = split(text);
        const Loop loop{frames_of(options, start), frames_of(options, end)};
        if (loop.end - loop.start < Mixer::shortest_loop(options.mixer.rate)) {
            throw ConfigError{"the end must come more than 0.01 s after the start"};
        }
        script.start.loop = loop;
    });
    const auto seek = [&](Text text) {
        const auto [at, time] = split(text);
        add_event(script,
                  {frames_of(options, at), Cue{frames_of(options, time), script.start.loop}});
    };
    add_value(app, "--seek", "AT:TIME", "After playing for AT, jump to TIME; may be repeated", seek,
              true);
    add_value(app, "--speed", "X", "From 0.25 to 4 (default: 1)",
              [&](Text text) { script.speed = take_speed(options, text); });
    const auto varispeed = [&](Text text) {
        const auto [at, speed] = split(text);
        add_event(script, {frames_of(options, at),
                           SpeedChange{take_speed(options, speed), options.mixer.rate / 4}});
    };
    add_value(app, "--varispeed", "AT:X",
              "After playing for AT, glide to this speed over 0.25 s; may be repeated", varispeed,
              true);
}

void add_engine_options(CLI::App& app, EngineConfig& engine) {
    engine.block_frames = 256;
    add_count(app, "--block", "FRAMES", engine.block_frames, max_block_frames, "frames",
              "The size of each callback (default: 256)");
    app.add_flag("--constant-block", engine.constant_block, "Buffer one block, not two");
    add_choice<Backend>(
        app, "--backend", engine.backend,
        {{"cpu", Backend::cpu}, {"cuda", Backend::cuda}, {"opencl", Backend::opencl}},
        "Where the tracks are computed (default: cpu)");
    app.add_flag("--resident", engine.resident_kernel, "Keep a kernel waiting on the GPU");
}

void add_options(CLI::App& app, Options& options) {
    constexpr std::int64_t max_tracks = 4096;
    app.option_defaults()->take_last();
    app.add_option("FILE", options.files, "Without any, it makes tracks at 44.1, 48 and 96 kHz")
        ->take_all()
        ->option_text("...");
    add_value(app, "--bounce", "FILE", "Write the mix to a file instead, as fast as it can",
              [&](Text text) {
                  if (text == "-")
                      throw ConfigError{"name a file, as the report goes to standard output"};
                  options.bounce = text;
              });
    add_clip(app, options.clip);
    add_overwrite(app, options.overwrite);
    add_transport_options(app, options);
    add_count(app, "--tracks", "N", options.tracks, max_tracks, "tracks",
              "How many; files are used in turn (default: 3, or one for each file)");
    app.add_flag("--effects", options.effects,
                 "Automated effects on each track, a reverb bus and a limiter");
    add_engine_options(app, options.mixer.engine);
    app.add_flag("--json", options.json, "Report in JSON");
    app.callback([&] {
        const std::int64_t files = std::ssize(options.files);
        if (options.tracks == 0) options.tracks = files == 0 ? 3 : files;
        if (options.tracks < files) throw CLI::ValidationError{"--tracks is fewer than the files"};
    });
}

}  // namespace

std::optional<int> parse_options(int argc, char** argv, Options& options) {
    return parse_arguments(
        argc, argv, "sincline-daw",
        "Mixes tracks at any rates, in real time by the clock (it makes no sound), and reports "
        "late blocks.\nTimes are in seconds.",
        [&](CLI::App& app) { add_options(app, options); });
}

}  // namespace sincline::host::daw
