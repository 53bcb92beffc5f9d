#include "host/cli/file_converter.hpp"

#include "host/audio_file/wav_markers.hpp"
#include "host/cli/stream_spec.hpp"
#include "host/io/file_error.hpp"

namespace sincline::host {
namespace {

void read_to_end(AudioReader& reader) {
    std::vector<double> samples(1 << 16);
    while (reader.read_some(samples) > 0) {
    }
}

/// The ratio of --length rests on the input's true length, which only decoding it can show.
std::unique_ptr<CleanReader> open_input(const ResampleOptions& options, const std::string& path,
                                        int threads) {
    if (options.length == 0) {
        return std::make_unique<CleanReader>(open_audio(path, options.read.raw, threads),
                                             options.read, std::nullopt);
    }
    InputFile file{path};
    std::unique_ptr<AudioReader> reader = open_audio(file.again(), path, options.read.raw, threads);
    std::optional<Frames> frames = reader->info().frames;
    if (!reader->has_sure_length()) {
        read_to_end(*reader);
        frames = reader->position();
        reader = open_audio(file.again(), path, options.read.raw, threads);
    }
    if (frames == 0) throw FileError{file.name(), "has no audio for --length to stretch"};
    return std::make_unique<CleanReader>(std::move(reader), options.read, frames);
}

Conversion conversion_of(const ResampleOptions& options, const AudioInfo& input) {
    if (options.scale > 0) return Scale{options.scale};
    if (options.length > 0) return Length{options.length};
    return Rates{static_cast<double>(input.rate), static_cast<double>(options.rate)};
}

AudioInfo describe_output(const ResampleOptions& options, AudioInfo info) {
    if (options.rate > 0) return at_rate(std::move(info), options.rate);
    const double ratio = options.scale > 0 ? options.scale
                                           : static_cast<double>(options.length) /
                                                 static_cast<double>(info.frames.value_or(1));
    scale_markers(info, ratio);
    scale_tempo(info, ratio);
    try {
        if (info.frames) info.frames = output_frames(conversion_of(options, info), *info.frames);
    } catch (const ConfigError&) {
        info.frames.reset();  // The header claims more than any clip can have.
    }
    return info;
}

}  // namespace

FileConverter::FileConverter(const ResampleOptions& options)
    // Pieces get a thread each, so a batch needs none of its own.
    : options_{options},
      batches_{{.quality = options.quality, .phase = options.phase, .threads = 1}} {
    if (options.names_gpu()) batches_.gpu({options.backend, options.device});
}

FileChain FileConverter::chain_for(const AudioInfo& input) const {
    return {.output = describe_output(options_, input),
            .conversion = conversion_of(options_, input),
            .resampler = stream_spec(options_, input),
            .samples_are_untouched = options_.rate == input.rate || options_.scale == 1 ||
                                     (options_.length > 0 && options_.length == input.frames)};
}

Outcome FileConverter::examine(const std::string& input) const {
    // Channels that cancel are for a conversion to refuse.
    const std::unique_ptr<AudioReader> reader = open_audio(input, options_.read.raw);
    read_to_end(*reader);
    Outcome outcome{.warnings = reader->warnings(), .damage = reader->damage()};
    AudioInfo info = reader->info();
    if (options_.length > 0) info.frames = std::max<Frames>(reader->position(), 1);
    outcome.take_shape(*reader, chain_for(info));
    outcome.channels = options_.read.channels_left(outcome.channels);
    return outcome;
}

AudioInfo FileConverter::foresee(const std::string& input) const {
    return describe_output(options_, open_audio(input, options_.read.raw)->info());
}

Outcome FileConverter::convert(const FileJob& job) const {
    try {
        return pump_file(
            options_, batches_, job, [&] { return open_input(options_, job.input, job.threads); },
            [&](const AudioInfo& input) { return chain_for(input); });
    } catch (const FileError&) {
        throw;
    } catch (const Error& error) {
        throw FileError{InputFile::name_of(job.input), error.what()};
    }
}

}  // namespace sincline::host
