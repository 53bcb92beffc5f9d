// A host in the manner of a DAW, as a worked example. Read effects.cpp first, and then
// track_group.cpp and mixer.cpp.
#include "host/audio_file/audio_writer.hpp"
#include "host/daw/effects.hpp"
#include "host/daw/options.hpp"
#include "host/daw/report.hpp"
#include "host/io/console.hpp"
#include "host/io/replacing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace sincline::host::daw {
namespace {

constexpr double longest_file_seconds = 86'400;
constexpr double longest_synthesis_seconds = 120;
constexpr double default_seconds = 3;

/// One note of a chord, plucked twice a second.
Clip synthesise(int track, double seconds) {
    constexpr std::array<std::int64_t, 3> rates{44'100, 48'000, 96'000};
    constexpr std::array notes_hz{220.0, 277.18, 329.63, 440.0};
    Clip clip{.title = "a synthesised track", .rate = rates[track % 3], .channels = 2};
    const auto rate = static_cast<double>(clip.rate);
    const double pan = 0.2 * (track % 4 + 1);
    const auto frames = static_cast<Frames>(seconds * rate), beat = clip.rate / 2;
    clip.samples.resize(2 * frames);
    for (Frames frame = 0; frame < std::min(frames, beat); ++frame) {
        const double age = static_cast<double>(frame) / rate;
        const double sample =
            std::exp(-16 * age) * std::sin(2 * std::numbers::pi * notes_hz[track % 4] * age);
        clip.samples[2 * frame] = static_cast<float>(sample * (1 - pan));
        clip.samples[2 * frame + 1] = static_cast<float>(sample * pan);
    }
    for (Frames i = 2 * beat; i < 2 * frames; ++i) clip.samples[i] = clip.samples[i - 2 * beat];
    return clip;
}

/// A time that the script does not get beyond.
double furthest_seconds(const Options& options) {
    Frames from = options.script.start.position;
    for (const Event& event : options.script.events) {
        if (const auto* cue = std::get_if<Cue>(&event.action)) from = std::max(from, cue->position);
    }
    const auto rate = static_cast<double>(options.mixer.rate);
    const double played =
        std::max(static_cast<double>(options.script.frames) / rate, default_seconds);
    return static_cast<double>(from) / rate + played * options.mixer.speeds.fastest;
}

std::vector<Source> make_sources(const Options& options) {
    std::vector<std::shared_ptr<const Clip>> clips;
    clips.reserve(options.files.size());
    for (const std::string& file : options.files) {
        clips.push_back(std::make_shared<Clip>(load_clip(file, longest_file_seconds)));
    }
    if (clips.empty()) {
        const double seconds = std::min(furthest_seconds(options), longest_synthesis_seconds);
        for (int track = 0; track < std::min<std::int64_t>(options.tracks, 12); ++track) {
            clips.push_back(std::make_shared<Clip>(synthesise(track, seconds)));
        }
    }
    // Files keep their level, unless there are more tracks than files.
    const auto gain = static_cast<float>(std::max<std::size_t>(options.files.size(), 1)) /
                      static_cast<float>(options.tracks);
    std::vector<Source> sources(options.tracks);
    for (std::size_t i = 0; i < sources.size(); ++i) sources[i] = {clips[i % clips.size()], gain};
    return sources;
}

/// How long it takes to reach the end of the longest file, at the first speed.
Frames default_frames(const Options& options, const std::vector<Source>& sources) {
    const std::int64_t rate = options.mixer.rate;
    if (options.files.empty())
        return static_cast<Frames>(default_seconds * static_cast<double>(rate));
    Frames end = 0;
    for (const Source& source : sources) {
        end = std::max(end, converted_frames(source.clip->frames(), source.clip->rate, rate));
    }
    const Frames left = end - options.script.start.position;
    if (left <= 0) throw ConfigError{"--start lies past the end of every file"};
    return static_cast<Frames>(std::ceil(static_cast<double>(left) / options.script.speed));
}

void check_bounce(const Options& options, const std::string& path) {
    Replacing files{.output = path, .overwrite = options.overwrite};
    for (const std::string& file : options.files)
        files.protected_files.push_back({"a track", file});
    check_replacing(files);
}

Timing bounce(Mixer& mixer, const Script& script, const std::string& path,
              const WriteOptions& write) {
    AudioWriter writer{path,
                       {.rate = mixer.config().rate,
                        .channels = 2,
                        .frames = script.frames,
                        .format = SampleFormat::float32},
                       write};
    std::vector<double> samples;
    Timing timing = run_script(mixer, script, Mode::bounce, [&](std::span<const float> mix) {
        samples.assign(mix.begin(), mix.end());
        writer.write(samples);
    });
    writer.commit();
    for (const std::string& warning : writer.warnings()) warn(warning);
    return timing;
}

int run(int argc, char** argv) {
    Options options;
    if (const std::optional<int> status = parse_options(argc, argv, options)) return *status;
    if (options.bounce) check_bounce(options, *options.bounce);
    std::vector<Source> sources = make_sources(options);
    Script& script = options.script;
    if (script.frames == 0) script.frames = default_frames(options, sources);
    if (options.effects) add_effects(sources, options.mixer, script);
    if (options.bounce) {
        const std::string& path = *options.bounce;
        write_to_fit({}, path, {.level = {.clip = options.clip}}, [&](const WriteOptions& write) {
            Mixer mixer{sources, options.mixer};
            print_report(mixer, script, bounce(mixer, script, path, write), options.json);
        });
    } else {
        Mixer mixer{sources, options.mixer};
        print_report(mixer, script, run_script(mixer, script, Mode::real_time, [](auto) {}),
                     options.json);
    }
    return 0;
}

}  // namespace
}  // namespace sincline::host::daw

int main(int argc, char** argv) {
    return sincline::host::run_program("sincline-daw",
                                       [&] { return sincline::host::daw::run(argc, argv); });
}
