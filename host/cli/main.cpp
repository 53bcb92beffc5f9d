// The arguments of `sincline`. Each subcommand fills a plain struct here, and runs in a file of
// its own.
#include "host/cli/chain_converter.hpp"
#include "host/cli/devices_command.hpp"
#include "host/cli/file_command.hpp"
#include "host/cli/generate/generate_command.hpp"
#include "host/cli/live_command.hpp"
#include "host/cli/rate_converter.hpp"
#include "host/cli/save_chain.hpp"
#include "host/io/console.hpp"
#include "host/options/arguments.hpp"
#include "host/options/rate.hpp"
#include "host/os/sound.hpp"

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

void add_mono(CLI::App& command, InputOptions& options) {
    command.add_flag("--mono", options.mono, "Average the channels into one");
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
    add_mono(command, options.read);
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

void add_in_and_out(CLI::App& command, FileOptions& options, bool required = true) {
    command
        .add_option("IN", options.input,
                    "WAV, FLAC, MP3, M4A, video and more, or a folder; - is a pipe")
        ->required(required)
        ->option_text(" ");
    command
        .add_option("OUT", options.output,
                    "A file, whose extension sets its type, or a folder; - is a pipe")
        ->required(required)
        ->option_text(" ");
}

/// Those of every command that takes files, pipes and folders.
std::shared_ptr<const Place> add_file_options(CLI::App& command, FileOptions& options) {
    constexpr int max_threads = 1024;
    const auto place = std::make_shared<Place>();
    add_read_options(command, options.read);
    add_place_options(command, *place);
    add_count(command, "--threads", "N", options.threads, max_threads, "threads",
              "How many cores to use (default: all)");
    add_count(command, "--block", "FRAMES", options.block_frames, max_block_frames, "frames",
              "Go through the real-time engine, in blocks this long");
    add_type_option(command, options);
    add_write_options(command, options.write);
    add_overwrite(command, options.overwrite, "; in a folder, also one that no run made");
    command
        .add_option("--manifest", options.manifest,
                    "For a folder, write a line of JSON on each file")
        ->option_text("FILE");
    return place;
}

void add_resample(CLI::App& app, int& status) {
    const auto options = std::make_shared<ResampleOptions>();
    CLI::App& command =
        *app.add_subcommand("resample", "Convert a file or a folder to another sample rate");
    add_in_and_out(command, *options);
    add_conversion_options(command, *options);
    add_filter_options(command, options->quality, options->phase);
    const auto place = add_file_options(command, *options);
    command.footer(
        "Examples:\n"
        "  sincline resample song.flac song.wav --rate 48k\n"
        "  sincline resample take.wav cd.wav --rate 44.1k --quality best --format pcm16\n"
        "  sincline resample corpus corpus-16k --rate 16k --mono --type flac\n"
        "  arecord -f cd | sincline resample - - --rate 16k | aplay");
    command.callback([options, place, &status] {
        check_conversion(*options);
        place->settle(*options);
        status = run_on_files(RateConverter{*options});
    });
}

CLI::Option* add_path(CLI::App& command, const std::string& flag, std::optional<std::string>& path,
                      const std::string& help) {
    return add_value(command, flag, "FILE", help,
                     [&path](const std::string& text) { path = text; });
}

/// A bad step is a bad argument.
LoadedChain load_chain(const ChainOptions& options, const std::optional<RawFormat>& raw,
                       Backend backend) try {
    return {options, raw, backend};
} catch (const ConfigError& error) {
    throw CLI::ValidationError{error.what()};
}

int run_chain(ChainFileOptions& options, const Place& place) {
    const ChainOptions& chain = options.chain;
    if (options.input == "-" && (chain.response == "-" || chain.file == "-")) {
        throw CLI::ValidationError{std::string{"IN and "} + (chain.file ? "--chain" : "--ir") +
                                   " cannot both be standard input"};
    }
    place.settle(options);
    return run_on_files(
        ChainConverter{options, load_chain(chain, options.read.raw, options.backend)});
}

/// Of a command whose options name its steps, and whose output has their tail.
void finish_effect(CLI::App& command, const std::shared_ptr<ChainFileOptions>& options,
                   int& status) {
    options->tail = true;
    add_in_and_out(command, *options);
    const auto place = add_file_options(command, *options);
    command.callback([options, place, &status] { status = run_chain(*options, *place); });
}

void add_step_options(CLI::App& command, ChainOptions& options) {
    command.add_option("STEP", options.words, "Such as highpass=80, in order; see below")
        ->option_text("...");
    add_path(command, "--chain", options.file, "A stored chain, which comes before any steps");
}

bool looks_like_step(const std::string& word) {
    const std::size_t end = word.find_first_not_of("abcdefghijklmnopqrstuvwxyz1");
    return end != std::string::npos && word[end] == '=';
}

/// Whoever gives such an option would expect it in the stored chain.
void refuse_unsaved(const CLI::App& command) {
    for (const CLI::Option* option : command.parse_order()) {
        const std::string flag = option->get_name();
        if (option->get_positional() || flag.starts_with("--in-") || flag == "--save" ||
            flag == "--chain" || flag == "--overwrite") {
            continue;
        }
        throw CLI::ValidationError{"--save stores only steps, so " + flag + " cannot go with it"};
    }
}

void add_chain(CLI::App& app, int& status) {
    const auto options = std::make_shared<ChainFileOptions>();
    const auto saved = std::make_shared<std::optional<std::string>>();
    options->may_replace_input = false;
    CLI::App& command =
        *app.add_subcommand("chain", "Take a file or a folder through several steps");
    add_in_and_out(command, *options, false);
    add_step_options(command, options->chain);
    add_path(command, "--save", *saved, "Only store the steps, for --chain; give no IN or OUT");
    command.add_flag("--tail", options->tail, "Add what rings on after the input's end");
    add_mono(command, options->read);
    const auto place = add_file_options(command, *options);
    command.footer(
        ChainSpec::words_help() +
        "\n\nExamples:\n"
        "  sincline chain guitar.wav lead.flac highpass=80 amp=plexi.nam cabinet=cab.wav limit=-1\n"
        "  sincline chain corpus corpus-16k highpass=60 loudness=-23 rate=16k\n"
        "  sincline chain --save rig.json amp=plexi.nam cabinet=cab.wav");
    command.callback([options, place, saved, &command, &status] {
        ChainOptions& chain = options->chain;
        const bool has_out = command.count("OUT") > 0;
        if (*saved) {
            if (has_out) chain.words.insert(chain.words.begin(), options->output);
            if (command.count("IN") > 0) chain.words.insert(chain.words.begin(), options->input);
        } else if (!has_out) {
            throw CLI::ValidationError{"IN and OUT are required"};
        } else if (looks_like_step(options->output)) {
            throw CLI::ValidationError{"OUT is missing, as '" + options->output +
                                       "' looks like a step; put ./ before a name like that"};
        }
        if (chain.words.empty() && !chain.file) {
            throw CLI::ValidationError{"a step is required, such as gain=-3, or --chain"};
        }
        if (!*saved) {
            status = run_chain(*options, *place);
            return;
        }
        refuse_unsaved(command);
        save_chain(load_chain(chain, options->read.raw, Backend::cpu), **saved, options->overwrite);
    });
}

void add_convolve(CLI::App& app, int& status) {
    const auto options = std::make_shared<ChainFileOptions>();
    CLI::App& command =
        *app.add_subcommand("convolve", "Apply an impulse response to a file or a folder");
    add_path(command, "--ir", options->chain.response, "The response, at any rate, of up to 60 s")
        ->required();
    add_count(command, "--outputs", "M", options->chain.outputs, max_channels, "outputs",
              "The response has inputs x M channels, input by input");
    finish_effect(command, options, status);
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

void add_amp(CLI::App& app, int& status) {
    const auto options = std::make_shared<ChainFileOptions>();
    ChainOptions& chain = options->chain;
    CLI::App& command = *app.add_subcommand("amp", "Play a file or a folder through an amp model");
    add_model_options(command, chain.model)->required();
    add_count(command, "--oversample", "N", chain.oversampling, max_oversampling, "times",
              "Run the amp at N times its rate, for less aliasing (default: 1)");
    add_path(command, "--ir", chain.response, "A cabinet's response, after the amp");
    add_normalize_ir(command, chain.normalize_response);
    finish_effect(command, options, status);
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
    add_model_options(command, options.chain.model);
    add_path(command, "--ir", options.chain.response, "Play through this impulse response");
    add_normalize_ir(command, options.chain.normalize_response);
    add_step_options(command, options.chain);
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
    if (os::has_exclusive_mode()) {
        command.add_flag("--exclusive", options->is_exclusive,
                         "Take the devices from other programs, for less latency");
    }
    const CLI::Option* json = command.add_flag("--json")->description("Print the totals as JSON");
    command.footer(ChainSpec::words_help() +
                   "\n\nEvery response is level-matched, and loudness is only for files.\n"
                   "Wear headphones, or the microphone hears the speaker. Examples:\n"
                   "  sincline live --via 8k\n"
                   "  sincline live --model plexi.nam --ir cabinet.wav\n"
                   "  sincline live gate=-60 amp=plexi.nam cabinet=cab.wav limit=-1\n"
                   "  sincline live --input usb --output 2 --seconds 60 --record take.wav");
    command.callback([options, json, &status] {
        if (json->count() > 0 && (options->record == "-" || options->record == "/dev/stdout")) {
            throw CLI::ValidationError{"--json and --record cannot both use standard output"};
        }
        const LoadedChain steps =
            load_chain(options->chain, options->raw_response, options->backend);
        if (steps.spec().before_loudness()) {
            throw CLI::ValidationError{
                "loudness needs the whole recording, so it cannot play live; use compress and "
                "limit"};
        }
        status = run_live(*options, steps, json->count() > 0);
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
    add_chain(app, status);
    add_convolve(app, status);
    add_amp(app, status);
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
        "Sincline resamples, filters, convolves, re-amps and generates audio, on the CPU or a GPU.",
        [&](CLI::App& app) { add_commands(app, status); });
    return early.value_or(status);
}

}  // namespace
}  // namespace sincline::host

int main(int argc, char** argv) {
    return sincline::host::run_program("sincline", [&] { return sincline::host::run(argc, argv); });
}
