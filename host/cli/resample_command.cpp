#include "host/cli/resample_command.hpp"

#include "host/cli/conversion.hpp"
#include "host/cli/progress_line.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"

#include <new>

namespace sincline::host {
namespace {

/// What a conversion has to tell, beside the reader's and the writer's warnings.
struct Outcome {
    std::vector<std::string> warnings;
    std::int64_t bad_samples = 0;
    std::string summary{};
};

/// Opens the output, has `pump` fill it, and puts it in place. Returns the writer's warnings.
template <class Pump>
std::vector<std::string> write_output(const ResampleOptions& options, const AudioInfo& input,
                                      Pump pump) {
    WriteOptions write = options.write;
    write.samples_are_untouched = options.rate == input.rate;
    AudioWriter writer{options.output, at_rate(input, options.rate), write};
    ProgressLine line{input.rate, input.frames};
    pump(writer, [&](Frames done) { line.update(done); });
    writer.commit();
    return writer.warnings();
}

Outcome run_direct(const ResampleOptions& options, const ResampleSpec& spec, AudioReader& reader) {
    Resampler resampler{spec,
                        {.channels = reader.info().channels,
                         .backend = options.backend,
                         .expected_frames = reader.info().frames.value_or(0)}};
    const Backend first_backend = resampler.backend();
    Outcome outcome{.warnings =
                        write_output(options, reader.info(),
                                     [&](AudioWriter& writer, const ProgressCallback& progress) {
                                         convert(reader, resampler, writer, progress);
                                     })};
    outcome.bad_samples = resampler.bad_samples();
    if (resampler.backend() != first_backend) {
        outcome.warnings.emplace_back("the GPU failed, and the CPU finished the work");
    }
    return outcome;
}

Outcome run_in_blocks(const ResampleOptions& options, const ResampleSpec& spec,
                      AudioReader& reader) {
    Engine engine{{Processor::resampler(spec)},
                  {.channels = reader.info().channels,
                   .block_frames = options.block_frames,
                   .constant_block = true,
                   .backend = options.backend}};
    Outcome outcome{
        .warnings = write_output(
            options, reader.info(), [&](AudioWriter& writer, const ProgressCallback& progress) {
                play_through(reader, engine, options.block_frames, writer, progress);
            })};

    const EngineStats stats = engine.stats();
    outcome.bad_samples = stats.bad_samples;
    if (stats.device_failure) {
        outcome.warnings.push_back(std::string{"the GPU failed, and the CPU finished the work: "} +
                                   stats.device_failure);
    }
    const Frames latency = engine.latency_frames();
    const double latency_ms =
        1e3 * static_cast<double>(latency) / static_cast<double>(options.rate);
    outcome.summary = std::string{"back end "} + name(engine.backend()) + ", latency " +
                      counted(latency, "frame") + " (" + decimal(latency_ms, 2) +
                      " ms), chunks: " + std::to_string(stats.on_time_chunks) + " on time, " +
                      std::to_string(stats.rescued_chunks) + " rescued, " +
                      std::to_string(stats.lost_chunks) + " lost";
    return outcome;
}

Outcome run(const ResampleOptions& options, AudioReader& reader) {
    const ResampleSpec spec{.in_rate = reader.info().rate,
                            .out_rate = options.rate,
                            .quality = options.quality,
                            .phase = options.phase};
    try {
        return options.block_frames > 0 ? run_in_blocks(options, spec, reader)
                                        : run_direct(options, spec, reader);
    } catch (const FileError&) {
        throw;
    } catch (const Error& error) {
        throw FileError{reader.name(), error.what()};
    } catch (const std::bad_alloc&) {
        throw FileError{reader.name(), "out of memory"};
    }
}

}  // namespace

void run_resample(const ResampleOptions& options) {
    const std::unique_ptr<AudioReader> reader = AudioReader::open(options.input);
    const Outcome outcome = run(options, *reader);

    for (const std::string& warning : reader->warnings()) warn(warning);
    if (outcome.bad_samples > 0) {
        warn(reader->name() + ": took " + counted(outcome.bad_samples, "sample") +
             " as zero for being NaN, infinite or larger than 1e30");
    }
    for (const std::string& warning : outcome.warnings) warn(warning);
    if (!outcome.summary.empty()) report(outcome.summary);
}

}  // namespace sincline::host
