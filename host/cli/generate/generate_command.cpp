#include "host/cli/generate/generate_command.hpp"

#include "host/cli/generate/features.hpp"
#include "host/cli/progress_line.hpp"
#include "host/cli/pump/file_pump.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"
#include "host/io/replacing.hpp"

#include <algorithm>
#include <charconv>

namespace sincline::host {
namespace {

/// Turns mel frames into the output file.
class SpeechWriter {
public:
    SpeechWriter(const GeneratorModel& model, const GenerateOptions& options,
                 const AudioInfo& output, const WriteOptions& write)
        : output_{output},
          generator_{model,
                     {.precision = options.precision,
                      .seed = options.seed,
                      .backend = options.backend,
                      .device = options.device}},
          id_{generator_.add()},
          resampler_{{.in_rate = model.info().sample_rate, .out_rate = output.rate}},
          writer_{options.output, output, write} {}

    /// The file does not grow past `most` frames, since the last hop may be only partly wanted.
    void say(std::span<const float> mel, Frames most) {
        const Array audio =
            generator_.run({&id_, 1}, {.mel = {.data = mel.data(), .frames = std::ssize(mel)}})
                .audio;
        const std::span samples(static_cast<const float*>(audio.host_data()), audio.view().frames);
        write(converted(resampler_, samples), most);
    }

    std::vector<std::string> finish(Frames most) {
        write(converted(resampler_, {}), most);
        writer_.commit();
        return writer_.warnings();
    }

private:
    void write(const std::vector<float>& audio, Frames most) {
        const Frames count = std::min<Frames>(std::ssize(audio), most - written_);
        writer_.write(std::vector<double>(audio.begin(), audio.begin() + count));
        written_ += count;
        line_.update([&](double seconds) {
            return audio_progress(written_, output_.frames.value_or(0), output_.rate, seconds);
        });
    }

    AudioInfo output_;
    Generator generator_;
    StreamId id_;
    Resampler resampler_;
    AudioWriter writer_;
    ProgressLine line_;
    Frames written_ = 0;
};

std::vector<std::string> say_like(const std::string& path, const GeneratorModel& model,
                                  const MelRecipe& recipe, const GenerateOptions& options,
                                  AudioInfo output, const WriteOptions& write) {
    SpeechFeatures speech{path, options.read, recipe};
    const AudioReader& reader = speech.reader();
    const auto as_long = [&](Frames frames) {
        return converted_frames(frames, reader.info().rate, output.rate);
    };
    if (const std::optional<Frames> frames = reader.info().frames) output.frames = as_long(*frames);
    SpeechWriter writer{model, options, output, write};
    for (std::vector<float> mel; !(mel = speech.next()).empty();) {
        writer.say(mel, as_long(reader.position()));
    }
    std::vector<std::string> warnings = writer.finish(as_long(reader.position()));
    warnings.insert(warnings.begin(), reader.warnings().begin(), reader.warnings().end());
    return warnings;
}

std::vector<std::string> say_features(const std::vector<float>& mel, const GeneratorModel& model,
                                      const MelRecipe& recipe, const GenerateOptions& options,
                                      AudioInfo output, const WriteOptions& write) {
    const Frames length = converted_frames(std::ssize(mel) / recipe.bands * recipe.hop,
                                           recipe.sample_rate, output.rate);
    output.frames = length;
    SpeechWriter writer{model, options, output, write};
    const std::size_t piece = 32L * recipe.bands;
    for (std::size_t first = 0; first < mel.size(); first += piece) {
        writer.say({&mel[first], std::min(piece, mel.size() - first)}, length);
    }
    return writer.finish(length);
}

}  // namespace

std::uint64_t parse_seed(const std::string& text) {
    std::uint64_t seed = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
    if (error == std::errc{} && end == text.data() + text.size()) return seed;
    throw ConfigError{"'" + text + "' is not a whole number from 0 to 2^64 - 1"};
}

void run_generate(const GenerateOptions& options) {
    require_agreeing_type(options.output, options.write, options.extension);
    check_replacing({.output = options.output,
                     .protected_files = {{"the --like file", options.like},
                                         {"the --features file", options.features},
                                         {"the --model file", options.model}},
                     .overwrite = options.overwrite});
    const GeneratorModel model =
        options.model ? GeneratorModel::load(*options.model) : GeneratorModel::shipped();
    const std::optional<MelRecipe>& recipe = model.info().mel;
    if (!recipe) {
        throw FileError{options.model.value_or(""),
                        "it has no upsampler, so it cannot take mel frames"};
    }
    const AudioInfo output{.rate = options.rate > 0 ? options.rate : recipe->sample_rate,
                           .channels = 1};
    std::vector<float> mel;
    if (options.features) mel = read_features(*options.features, recipe->bands);
    std::vector<std::string> warnings;
    write_to_fit(options.like, options.output, options.write, [&](const WriteOptions& write) {
        warnings = options.like ? say_like(*options.like, model, *recipe, options, output, write)
                                : say_features(mel, model, *recipe, options, output, write);
    });
    for (const std::string& warning : warnings) warn(warning);
}

}  // namespace sincline::host
