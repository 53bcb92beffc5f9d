// The arguments of `sincline`. Each subcommand fills a plain struct here, and runs in a file of
// its own.
#include "host/cli/amp_command.hpp"
#include "host/cli/convolve_command.hpp"
#include "host/cli/devices_command.hpp"
#include "host/cli/generate/generate_command.hpp"
#include "host/cli/live_command.hpp"
#include "host/cli/resample_command.hpp"
#include "host/io/console.hpp"
#include "host/options/arguments.hpp"
#include "host/options/rate.hpp"

#include <sincline/engine.hpp>

namespace sincline::host {
namespace {

void add_filter_options(CLI::App& command, Quality& quality, Phase& phase) {
    add_choice<Quality>(command, "--quality", quality,
                        {{"fast", Quality::fast}, {"high", Quality::high}, {"best", Quality::best}},
                        "Errors below -90, -125 or -170 dB (default: high)");
    add_choice<Phase>(command, "--phase", phase,
                      {{"linear", Phase::linear}, {"minimum", Phase::minimum}},
                      "Minimum has almost no pre-ringing (default: linear)");
}

/// What --backend and --device say, which must agree.
struct Place {
    std::optional<Backend> backend;
    std::optional<NamedDevice> device;

    /// Whoever names a GPU means it to be used, unless they also say `auto`.
    template <class Options>
    void settle(Options& options) const {
        options.backend = backend.value_or(Backend::automatic);
        if (!device) return;
        const bool is_open = options.backend == Backend::automatic;
        options.backend = device->backend.value_or(backend.value_or(Backend::cuda));
        options.device = device->index;
        if ((!is_open && options.backend != backend) ||
            (options.backend == Backend::cpu && options.device != 0)) {
            throw CLI::ValidationError{"--device and --backend contradict each other"};
        }
    }
};

template <class Target>
void add_backend_option(CLI::App& command, Target& backend) {
    Choices<Backend> choices;
    for (const Backend each : {Backend::automatic, Backend::cpu, Backend::cuda, Backend::opencl}) {
        choices.emplace_back(name(each), each);
    }
    add_choice(command, "--backend", backend, choices, "Where the work runs (default: auto)");
}

void add_place_options(CLI::App& command, Place& place) {
    add_backend_option(command, place.backend);
    add_value(command, "--device", "N|cuda:N|opencl:N|cpu",
              "Run on this GPU, as 'sincline devices' counts",
              [&place](const std::string& text) { place.device = parse_device(text); });
}

/// The options for a file with no header start with `prefix`. They fill `raw` as they are parsed.
void add_raw_options(CLI::App& command, const std::string& prefix, std::optional<RawFormat>& raw) {
    using enum SampleFormat;
    Choices<RawEncoding> choices;
    for (const SampleFormat each : {pcm16, pcm24, pcm32, float32, float64}) {
        choices.emplace_back(traits(each).name, RawEncoding{each});
        choices.emplace_back(traits(each).name + std::string{"be"},
                             RawEncoding{each, std::endian::big});
    }
    choices.insert(choices.end(), {{"u8", {pcm8}},
                                   {"s8", {.format = pcm8, .is_signed_8 = true}},
                                   {"ulaw", {ulaw}},
                                   {"alaw", {alaw}}});
    const auto given = [&raw]() -> RawFormat& { return raw ? *raw : raw.emplace(); };
    CLI::Option* format = add_value(
        command, prefix + "format", "FORMAT",
        "Read a file with no header: pcm16, pcm24, pcm32, float32 or float64, each also with be "
        "for big-endian, or u8, s8, ulaw or alaw",
        [given, choices](const std::string& text) { given().encoding = choose(choices, text); });
    CLI::Option* rate =
        add_value(command, prefix + "rate", "HZ", "Its rate",
                  [given](const std::string& text) { given().rate = parse_rate(text); });
    CLI::Option* channels = add_value(
        command, prefix + "channels", "N", "Its channels (default: 1)",
        [given](const std::string& text) {
            given().channels = static_cast<int>(parse_count(text, max_channels, "channels"));
        });
    format->needs(rate);
    rate->needs(format);
    channels->needs(format);
}

void add_read_options(CLI::App& command, InputOptions& options) {
    add_value(command, "--channels", "LIST", "Take these channels of the input, such as 1 or 2,1",
              [&options](const std::string& text) { options.channels = parse_channels(text); });
    add_raw_options(command, "--in-", options.raw);
}

void add_conversion_options(CLI::App& command, ResampleOptions& options) {
    constexpr Frames max_length = Frames{1} << 40;
    add_value(command, "--rate", "HZ", "The new rate, such as 48000, 48k or 44.1kHz",
              [&options](const std::string& text) { options.rate = parse_rate(text); });
    add_value(command, "--scale", "FACTOR",
              "Or stretch by a factor, such as 1.1 or 1/3, at the same rate",
              [&options](const std::string& text) { options.scale = parse_scale(text); });
    add_count(command, "--length", "FRAMES", options.length, max_length, "frames",
              "Or stretch to this length, at the same rate");
    command.add_flag("--mono", options.read.mono, "Average the channels into one");
}

void check_conversion(const ResampleOptions& options) {
    const int given = int{options.rate > 0} + int{options.scale > 0} + int{options.length > 0};
    if (given == 0) throw CLI::ValidationError{"--rate is required, or --scale or --length"};
    if (given > 1) throw CLI::ValidationError{"give only one of --rate, --scale and --length"};
    if (options.block_frames > 0 && options.rate == 0) {
        throw CLI::ValidationError{std::string{"--block cannot go with "} +
                                   (options.scale > 0 ? "--scale" : "--length") +
                                   ", as the real-time engine needs a --rate"};
    }
}

template <class Options>
void add_type_option(CLI::App& command, Options& options) {
    add_value(command, "--type", "EXTENSION",
              "The output's type, such as wav or flac, for a folder or a pipe",
              [&options](const std::string& text) {
                  options.extension = extension_of("name." + text);
                  options.write.type = FileType::find(options.extension);
                  if (options.write.type) return;
                  throw ConfigError{"'" + text + "' is not a type that can be written, such as " +
                                    "wav, flac, aiff, ogg, opus, mp3 or m4a"};
              });
}

void add_write_options(CLI::App& command, WriteOptions& options,
                       const std::string& usual = "as the input's") {
    using enum SampleFormat;
    Choices<SampleFormat> choices;
    for (const SampleFormat each : {pcm16, pcm24, pcm32, float32, float64}) {
        choices.emplace_back(traits(each).name, each);
    }
    add_choice(command, "--format", options.format, choices,
               "The output's samples (default: " + usual + ")");
    add_value(command, "--bitrate", "KBPS",
              "Of lossy output (default: transparent, or the input's if that is more)",
              [&options](const std::string& text) { options.bitrate = parse_bitrate(text); });
    command.add_flag_callback(
        "--no-dither", [&options] { options.dither = false; },
        "Round integer output without adding dither");
    add_value(command, "--gain", "DB", "Change the output's level (default: 0)",
              [&options](const std::string& text) { options.level.gain_db = parse_gain(text); });
    add_clip(command, options.level.clip);
}

void add_resample(CLI::App& app, int& status) {
    constexpr int max_threads = 1024;
    const auto options = std::make_shared<ResampleOptions>();
    const auto place = std::make_shared<Place>();
    CLI::App& command =
        *app.add_subcommand("resample", "Convert a file or a folder to another sample rate");
    command
        .add_option("IN", options->input,
                    "WAV, FLAC, MP3, M4A, video and more, or a folder; - is a pipe")
        ->required()
        ->option_text(" ");
    command
        .add_option("OUT", options->output,
                    "A file, whose extension sets its type, or a folder; - is a pipe")
        ->required()
        ->option_text(" ");
    add_conversion_options(command, *options);
    add_read_options(command, options->read);
    add_filter_options(command, options->quality, options->phase);
    add_place_options(command, *place);
    add_count(command, "--threads", "N", options->threads, max_threads, "threads",
              "How many cores to use (default: all)");
    add_count(command, "--block", "FRAMES", options->block_frames, max_block_frames, "frames",
              "Go through the real-time engine, in blocks this long");
    add_type_option(command, *options);
    add_write_options(command, options->write);
    add_overwrite(command, options->overwrite, "; in a folder, also one that no run made");
    command
        .add_option("--manifest", options->manifest,
                    "For a folder, write a line of JSON on each file")
        ->option_text("FILE");
    command.footer(
        "Examples:\n"
        "  sincline resample song.flac song.wav --rate 48k\n"
        "  sincline resample take.wav cd.wav --rate 44.1k --quality best --format pcm16\n"
        "  sincline resample corpus corpus-16k --rate 16k --mono --type flac\n"
        "  arecord -f cd | sincline resample - - --rate 16k | aplay");
    command.callback([options, place, &status] {
        check_conversion(*options);
        place->settle(*options);
        status = run_resample(*options);
    });
}

/// A command that applies an effect to one file.
CLI::App& add_effect(CLI::App& app, const std::string& name, const std::string& help,
                     EffectOptions& options) {
    CLI::App& command = *app.add_subcommand(name, help);
    command.add_option("IN", options.input, "WAV, FLAC, MP3, M4A, video and more; - is a pipe")
        ->required()
        ->option_text(" ");
    command.add_option("OUT", options.output, "A file, whose extension sets its type; - is a pipe")
        ->required()
        ->option_text(" ");
    return command;
}

CLI::Option* add_path(CLI::App& command, const std::string& flag, std::optional<std::string>& path,
                      const std::string& help) {
    return add_value(command, flag, "FILE", help,
                     [&path](const std::string& text) { path = text; });
}

/// Adds the options that all effects have. `run` is called once they have been checked.
void finish_effect(CLI::App& command, const std::shared_ptr<EffectOptions>& options,
                   std::function<void()> run) {
    const auto place = std::make_shared<Place>();
    add_count(command, "--block", "FRAMES", options->block_frames, max_block_frames, "frames",
              "Go through the real-time engine, in blocks this long");
    add_read_options(command, options->read);
    add_place_options(command, *place);
    add_type_option(command, *options);
    add_write_options(command, options->write);
    add_overwrite(command, options->overwrite);
    command.callback([options, place, run = std::move(run)] {
        if (options->input == "-" && options->response == "-") {
            throw CLI::ValidationError{"IN and --ir cannot both be standard input"};
        }
        place->settle(*options);
        run();
    });
}

void add_convolve(CLI::App& app) {
    const auto options = std::make_shared<EffectOptions>();
    const auto outputs = std::make_shared<int>();
    CLI::App& command =
        add_effect(app, "convolve", "Apply an impulse response to a file", *options);
    add_path(command, "--ir", options->response, "The response, at any rate, of up to 60 s")
        ->required();
    add_count(command, "--outputs", "M", *outputs, max_channels, "outputs",
              "The response has inputs x M channels, input by input");
    finish_effect(command, options, [options, outputs] { run_convolve(*options, *outputs); });
    command.footer(
        "A mono response serves every channel, and one with a channel for each pairs up with "
        "them.\n"
        "A mono input feeds each channel of the response. Four on stereo are LL, LR, RL and RR.\n"
        "Integer output that would clip is turned down; --format float32 keeps it. Examples:\n"
        "  sincline convolve dry.wav wet.wav --ir hall.wav --format float32\n"
        "  sincline convolve surround.wav phones.wav --ir ears.wav --outputs 2");
}

/// Returns --model.
CLI::Option* add_model_options(CLI::App& command, ModelOptions& options) {
    CLI::Option* model = add_path(command, "--model", options.path, "The amp, as a .nam file");
    add_value(command, "--size", "0..1",
              "Less takes less work, if the model has sizes (default: 1)",
              [&options](const std::string& text) { options.size = parse_amount(text, 0, 1, ""); })
        ->needs(model);
    command.add_flag("--normalize", options.normalize, "Bring the model's loudness to -18 dB")
        ->needs(model)
        ->option_text(" ");
    return model;
}

void add_normalize_ir(CLI::App& command, bool& normalize) {
    normalize = true;
    CLI::Option* on = command.add_flag("--normalize-ir")
                          ->description("Keep the response from changing the loudness (default)");
    on->needs("--ir")->option_text(" ");
    command
        .add_flag_callback(
            "--no-normalize-ir", [&normalize] { normalize = false; },
            "Keep the response's own gain, which may be 40 dB")
        ->needs("--ir")
        ->excludes(on)
        ->option_text(" ");
}

void add_amp(CLI::App& app) {
    const auto options = std::make_shared<EffectOptions>();
    const auto model = std::make_shared<ModelOptions>();
    CLI::App& command = add_effect(app, "amp", "Play a file through an amp model", *options);
    add_model_options(command, *model)->required();
    add_path(command, "--ir", options->response, "A cabinet's response, after the amp");
    add_normalize_ir(command, options->normalize_response);
    finish_effect(command, options, [options, model] { run_amp(*options, *model); });
    command.footer(
        "Each channel plays through an amp of its own. The output has the input's rate, timing "
        "and\n"
        "length, and --ir adds its tail. Examples:\n"
        "  sincline amp guitar.wav crunch.wav --model plexi.nam\n"
        "  sincline amp guitar.wav lead.flac --model head.nam --ir cabinet.wav");
}

void add_generate(CLI::App& app) {
    const auto options = std::make_shared<GenerateOptions>();
    const auto place = std::make_shared<Place>();
    CLI::App& command = *app.add_subcommand("generate", "Make speech with a WaveNet vocoder");
    command
        .add_option("OUT", options->output, "A file, whose extension sets its type; - is a pipe")
        ->required()
        ->option_text(" ");
    command.add_option("--like", options->like, "Say this recording again, from its mel frames")
        ->option_text("SPEECH");
    add_read_options(command, options->read);
    command.add_option("--features", options->features, "Or take mel frames from a NumPy file")
        ->option_text("FILE.npy");
    command.add_option("--model", options->model, "A safetensors file (default: the built-in one)")
        ->option_text("FILE");
    add_value(command, "--seed", "N", "For the random numbers (default: 0)",
              [options](const std::string& text) { options->seed = parse_seed(text); });
    add_value(command, "--rate", "HZ", "The output's rate (default: the model's)",
              [options](const std::string& text) { options->rate = parse_rate(text); });
    add_choice<Precision>(command, "--precision", options->precision,
                          {{"fp16", Precision::fp16}, {"fp32", Precision::fp32}},
                          "Of the network (default: fp32)");
    add_place_options(command, *place);
    add_type_option(command, *options);
    add_write_options(command, options->write, "pcm16");
    add_overwrite(command, options->overwrite);
    command.footer(
        "Examples:\n"
        "  sincline generate again.wav --like speech.wav\n"
        "  sincline generate said.flac --features mel.npy --model mine.safetensors --rate 48k");
    command.callback([options, place] {
        if (options->like.has_value() == options->features.has_value()) {
            throw CLI::ValidationError{"give exactly one of --like and --features"};
        }
        place->settle(*options);
        run_generate(*options);
    });
}

void add_live_audio_options(CLI::App& command, LiveOptions& options) {
    const auto add_rate = [&command](const char* flag, std::int64_t& rate, const char* help) {
        add_value(command, flag, "HZ", help,
                  [&rate](const std::string& text) { rate = parse_rate(text); });
    };
    command
        .add_option("--input", options.input, "An index or part of a name (default: the system's)")
        ->option_text("NAME");
    command.add_option("--output", options.output, "Likewise; 'sincline devices' lists them")
        ->option_text("NAME");
    add_rate("--in-rate", options.in_rate, "The input's rate (default: the device's own)");
    add_rate("--out-rate", options.out_rate, "The output's rate (default: the device's own)");
    add_rate("--via", options.via_rate, "Pass through this rate on the way, to hear it");
    add_model_options(command, options.model);
    command.add_option("--ir", options.response, "Play through this impulse response")
        ->option_text("FILE");
    add_normalize_ir(command, options.normalize_response);
    add_raw_options(command, "--ir-", options.raw_response);  // --in-rate is the device's here.
    add_count(command, "--block", "FRAMES", options.block_frames, max_block_frames, "frames",
              "Frames in each callback (default: the devices' periods)");
    add_value(command, "--latency", "MS",
              "The slack in each buffer (default: the least that holds)",
              [&options](const std::string& text) {
                  options.slack_seconds = parse_amount(text, 0, 2000, "milliseconds") / 1000;
              });
}

void add_live(CLI::App& app, int& status) {
    const auto options = std::make_shared<LiveOptions>();
    CLI::App& command = *app.add_subcommand("live", "Play a microphone through to a speaker");
    add_live_audio_options(command, *options);
    add_filter_options(command, options->quality, options->phase);
    add_backend_option(command, options->backend);
    add_value(command, "--seconds", "N", "Stop after this long (default: at Ctrl-C)",
              [options](const std::string& text) {
                  options->seconds = parse_amount(text, 0.001, 1e8, "seconds");
              });
    command.add_option("--record", options->record, "Also write what is played to a WAV file")
        ->option_text("FILE");
    add_overwrite(command, options->overwrite);
    add_clip(command, options->clip);
    const CLI::Option* json = command.add_flag("--json")->description("Print the totals as JSON");
    command.footer(
        "Wear headphones, or the microphone hears the speaker. Examples:\n"
        "  sincline live --via 8k\n"
        "  sincline live --model plexi.nam --ir cabinet.wav\n"
        "  sincline live --input usb --output 2 --seconds 60 --record take.wav");
    command.callback([options, json, &status] {
        if (json->count() > 0 && (options->record == "-" || options->record == "/dev/stdout")) {
            throw CLI::ValidationError{"--json and --record cannot both use standard output"};
        }
        status = run_live(*options, json->count() > 0);
    });
}

void add_devices(CLI::App& app) {
    CLI::App& command =
        *app.add_subcommand("devices", "List the CPU, the GPUs and the audio devices");
    const CLI::Option* json = command.add_flag("--json")->description("Print JSON, for scripts");
    command.footer("");
    command.callback([json] { run_devices(json->count() > 0); });
}

void add_commands(CLI::App& app, int& status) {
    app.set_version_flag("--version", std::string{"sincline "} + version());
    app.require_subcommand(1);
    add_resample(app, status);
    add_convolve(app);
    add_amp(app);
    add_generate(app);
    add_live(app, status);
    add_devices(app);
    app.footer(
        "Example:\n"
        "  sincline resample in.wav out.wav --rate 48k\n\n"
        "'sincline resample --help' lists the options.");
}

int run(int argc, char** argv) {
    int status = 0;
    const std::optional<int> early = parse_arguments(
        argc, argv, "sincline",
        "Sincline resamples, convolves, re-amps and generates audio, on the CPU or a GPU.",
        [&](CLI::App& app) { add_commands(app, status); });
    return early.value_or(status);
}

}  // namespace
}  // namespace sincline::host

int main(int argc, char** argv) {
    return sincline::host::run_program("sincline", [&] { return sincline::host::run(argc, argv); });
}
