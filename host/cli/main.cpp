// The arguments of `sincline`. CLI11 is slow to compile, so only this file includes it: each
// subcommand fills a plain struct here, and runs in a file of its own.
#include "host/cli/devices_command.hpp"
#include "host/cli/rate.hpp"
#include "host/cli/resample_command.hpp"
#include "host/io/console.hpp"

#include <sincline/engine.hpp>

#include <CLI/CLI.hpp>

#include <charconv>

namespace sincline::host {
namespace {

/// An option whose text goes to `take`, which throws ConfigError if it is bad.
CLI::Option* add_value(CLI::App& command, const std::string& flag, const std::string& shape,
                       const std::string& help, std::function<void(const std::string&)> take) {
    const auto callback = [flag, take = std::move(take)](const std::string& text) {
        try {
            take(text);
        } catch (const ConfigError& error) {
            throw CLI::ValidationError{flag, error.what()};
        }
    };
    return command.add_option_function<std::string>(flag, callback, help)->option_text(shape);
}

template <class Value, class Target>
void add_choice(CLI::App& command, const std::string& flag, Target& target,
                const std::vector<std::pair<std::string, Value>>& choices,
                const std::string& help) {
    std::string names;
    for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
    add_value(command, flag, names, help, [&target, choices, names](const std::string& text) {
        const auto found = std::ranges::find(choices, text, &std::pair<std::string, Value>::first);
        if (found == choices.end()) throw ConfigError{"'" + text + "' is not one of " + names};
        target = found->second;
    });
}

void add_filter_options(CLI::App& command, Quality& quality, Phase& phase) {
    add_choice<Quality>(command, "--quality", quality,
                        {{"fast", Quality::fast}, {"high", Quality::high}, {"best", Quality::best}},
                        "Errors below -90, -125 or -170 dB (default: high)");
    add_choice<Phase>(command, "--phase", phase,
                      {{"linear", Phase::linear}, {"minimum", Phase::minimum}},
                      "Minimum has almost no pre-ringing (default: linear)");
}

void add_backend_option(CLI::App& command, Backend& backend) {
    std::vector<std::pair<std::string, Backend>> choices;
    for (const Backend each : {Backend::automatic, Backend::cpu, Backend::cuda}) {
        choices.emplace_back(name(each), each);
    }
    add_choice(command, "--backend", backend, choices,
               "Where the work runs (default: auto, the faster one)");
}

void add_block_option(CLI::App& command, Frames& frames, const std::string& help) {
    add_value(command, "--block", "FRAMES", help, [&frames](const std::string& text) {
        const char* end = text.data() + text.size();
        const auto [stop, error] = std::from_chars(text.data(), end, frames);
        if (error != std::errc{} || stop != end || frames < 1 || frames > max_block_frames) {
            throw ConfigError{"'" + text + "' is not a number of frames from 1 to " +
                              std::to_string(max_block_frames)};
        }
    });
}

void add_write_options(CLI::App& command, WriteOptions& options) {
    using enum SampleFormat;
    std::vector<std::pair<std::string, SampleFormat>> choices;
    for (const SampleFormat each : {pcm16, pcm24, pcm32, float32, float64}) {
        choices.emplace_back(traits(each).name, each);
    }
    add_choice(command, "--format", options.format, choices,
               "The output's samples (default: as the input's)");
    command.add_flag_callback(
        "--no-dither", [&options] { options.dither = false; },
        "Round integer output without adding dither");
}

void add_resample(CLI::App& app) {
    const auto options = std::make_shared<ResampleOptions>();
    CLI::App& command = *app.add_subcommand("resample", "Convert a file to another sample rate");
    command.add_option("IN", options->input, "WAV, FLAC, AIFF, Ogg, MP3 and more; - is a pipe")
        ->required()
        ->option_text(" ");
    command.add_option("OUT", options->output, "Its extension sets its type; - is WAV on a pipe")
        ->required()
        ->option_text(" ");
    add_value(command, "--rate", "HZ", "The new rate, such as 48000, 48k or 44.1kHz (required)",
              [options](const std::string& text) { options->rate = parse_rate(text); })
        ->required();
    add_filter_options(command, options->quality, options->phase);
    add_backend_option(command, options->backend);
    add_block_option(command, options->block_frames,
                     "Go through the real-time engine, in blocks this long");
    add_write_options(command, options->write);
    command.footer(
        "Examples:\n"
        "  sincline resample song.flac song.wav --rate 48k\n"
        "  sincline resample take.wav cd.wav --rate 44.1k --quality best --format pcm16\n"
        "  arecord -f cd | sincline resample - - --rate 16k | aplay");
    command.callback([options] { run_resample(*options); });
}

void add_devices(CLI::App& app) {
    CLI::App& command = *app.add_subcommand("devices", "List the CPU and the GPUs");
    const CLI::Option* json = command.add_flag("--json")->description("Print JSON, for scripts");
    command.footer("");
    command.callback([json] { run_devices(json->count() > 0); });
}

/// CLI11 finds what is missing before what is unknown, which hides a typing error.
std::string describe_misuse(const CLI::App& app, const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    const std::vector<std::string> unknown = app.remaining(true);
    std::string cause = error.what();
    if (!unknown.empty()) {
        const bool is_command = chosen.empty() && !unknown.front().starts_with('-');
        cause =
            (is_command ? "unknown command '" : "unexpected argument '") + unknown.front() + "'";
    }
    const std::string command = chosen.empty() ? "" : chosen.front()->get_name() + " ";
    return cause + " (see 'sincline " + command + "--help')";
}

int run(int argc, char** argv) {
    CLI::App app{"Sincline converts the sample rate of audio, on the CPU or a GPU.", "sincline"};
    app.set_version_flag("--version", std::string{"sincline "} + version());
    app.require_subcommand(1);
    add_resample(app);
    add_devices(app);
    app.footer(
        "Example:\n"
        "  sincline resample in.wav out.wav --rate 48k\n\n"
        "'sincline resample --help' lists the options.");

    try {
        if (argc < 2) throw CLI::CallForHelp{};
        app.parse(argc, argv);
    } catch (const CLI::CallForVersion& request) {
        print(std::string{request.what()} + "\n");
    } catch (const CLI::CallForHelp&) {
        print(app.help());
        if (argc < 2) return exit_usage;
    } catch (const CLI::ParseError& error) {
        report(describe_misuse(app, error));
        return exit_usage;
    }
    return 0;
}

}  // namespace
}  // namespace sincline::host

int main(int argc, char** argv) {
    return sincline::host::run_program("sincline", [&] { return sincline::host::run(argc, argv); });
}
