#include "host/cli/rate_converter.hpp"

#include "host/audio_file/wav_markers.hpp"
#include "host/cli/stream_spec.hpp"
#include "host/io/file_error.hpp"

#include <array>
#include <bit>

namespace sincline::host {
namespace {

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

RateConverter::RateConverter(const ResampleOptions& options)
    : FileConverter{options, {.quality = options.quality, .phase = options.phase}},
      asked_{options} {}

std::string RateConverter::settings() const {
    constexpr std::array qualities{" fast", " high", " best"};
    return "rate " + std::to_string(asked_.rate) + " scale " +
           std::to_string(std::bit_cast<std::uint64_t>(asked_.scale)) + " length " +
           std::to_string(asked_.length) + qualities[static_cast<std::size_t>(asked_.quality)] +
           (asked_.phase == Phase::minimum ? " minimum" : "");
}

/// Such a release stopped at a header's length, and took Wave64's floats for integers.
bool RateConverter::was_misread(const FileJob& job) const try {
    const AudioInfo due = describe_output(asked_, open_audio(job.input, asked_.read.raw)->info());
    const AudioInfo made = open_audio(job.output)->info();
    // A stretch does not scale the estimate.
    const Frames length = asked_.rate > 0 ? due.expected_frames() : due.frames.value_or(0);
    const Frames slack = made.rate / 10;  // For a codec's padding.
    return (made.frames && *made.frames + slack < length) ||
           (!asked_.write.format && due.format == SampleFormat::float32 &&
            made.format == SampleFormat::pcm32);
} catch (const Error&) {
    return false;
}

FileChain RateConverter::chain_for(const AudioInfo& input) const {
    return {.output = describe_output(asked_, input),
            .conversion = conversion_of(asked_, input),
            .resampler = stream_spec(asked_, input),
            .samples_are_untouched = asked_.rate == input.rate || asked_.scale == 1 ||
                                     (asked_.length > 0 && asked_.length == input.frames)};
}

Outcome RateConverter::pump(const FileJob& job) const {
    return pump_file(
        options(), batches(), job, [&] { return open_input(asked_, job.input, job.threads); },
        [&](const AudioInfo& input) { return chain_for(input); });
}

}  // namespace sincline::host
