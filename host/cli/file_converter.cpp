#include "host/cli/file_converter.hpp"

#include "host/io/file_error.hpp"

#include <new>

namespace sincline::host {

FileConverter::FileConverter(FileOptions options, const BatchConfig& config, OtherFiles other_files)
    : options_{std::move(options)}, other_files_{std::move(other_files)}, batches_{config} {
    // A folder's files keep all cores busy with decoding, which a GPU would not speed up.
    if (options_.backend == Backend::automatic && options_.is_on_folder()) {
        options_.backend = Backend::cpu;
    }
    if (options_.names_gpu()) batches_.at({options_.backend, options_.device}, 1);
}

Outcome FileConverter::convert(const FileJob& job) const try {
    return pump(job);
} catch (const FileError&) {
    throw;
} catch (const Error& error) {
    throw FileError{InputFile::name_of(job.input), error.what()};
} catch (const std::bad_alloc&) {
    throw FileError{InputFile::name_of(job.input), "out of memory"};
}

Outcome FileConverter::examine(const std::string& input) const {
    // Channels that cancel are for a conversion to refuse.
    const std::unique_ptr<AudioReader> reader = open_audio(input, options_.read.raw);
    read_to_end(*reader);
    AudioInfo info = reader->info();
    info.frames = std::max<Frames>(reader->position(), 1);
    info.channels = options_.read.channels_left(info.channels);
    Outcome outcome{.warnings = reader->warnings(),
                    .damage = reader->damage() ? reader->damage() : other_files_.damage};
    outcome.take_shape(*reader, chain_for(info));
    return outcome;
}

void read_to_end(AudioReader& reader) {
    std::vector<double> samples(1 << 16);
    while (reader.read_some(samples) > 0) {
    }
}

}  // namespace sincline::host
