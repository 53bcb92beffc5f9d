#include "host/cli/folder/mirror.hpp"

#include "host/audio_file/open_audio.hpp"
#include "host/cli/folder/copy_check.hpp"
#include "host/cli/folder/file_names.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"
#include "host/io/input_file.hpp"
#include "host/os/paths.hpp"

#include <bit>
#include <cmath>

namespace sincline::host {
namespace {

namespace fs = std::filesystem;

/// All that shapes an output, beyond rounding and its name. It is stored, so it must not alter:
/// a new setting adds a word only where it is not the default.
Digest digest_of_settings(const FileConverter& converter) {
    const FileOptions& options = converter.options();
    std::string text = converter.settings();
    if (options.read.mono) text += " mono";
    if (!options.write.dither) text += " no-dither";
    if (options.write.format) text += std::string{" "} + traits(*options.write.format).name;
    const LevelOptions& level = options.write.level;
    if (level.gain_db != 0)
        text += " gain " + std::to_string(std::bit_cast<std::uint64_t>(level.gain_db));
    if (level.clip) text += " clip";
    if (options.write.bitrate > 0) text += " bitrate " + std::to_string(options.write.bitrate);
    for (const int channel : options.read.channels) text += " channel " + std::to_string(channel);
    if (const std::optional<RawFormat>& raw = options.read.raw) {
        text += std::string{" raw "} + traits(raw->encoding.format).name +
                (raw->encoding.order == std::endian::big ? " big" : "") +
                (raw->encoding.is_signed_8 ? " signed " : " ") + std::to_string(raw->rate) + ' ' +
                std::to_string(raw->channels);
    }
    return digest_of(text);
}

/// Whether what is at `path` is neither the output that `ours` records nor a part of `file`.
bool would_lose_data(const std::string& path, const Descriptor& file, const Outcome& made,
                     const std::optional<Record>& ours) {
    const auto there = os::status_of(path);
    if (!there || (ours && ours->output_stamp == output_stamp(*there))) return false;
    // Such as a copy of an output, or one that a power cut left short.
    return !is_copy_of(path, file, made.excess_db);
}

/// Whether an output whose level was not measured reaches the top of its format.
bool may_be_clipped(const std::string& path) try {
    const std::unique_ptr<AudioReader> reader = open_audio(path);
    const std::optional<Headroom> headroom = Headroom::of(reader->info().format);
    if (!headroom) return false;
    std::vector<double> samples(1 << 16);
    while (const Frames frames = reader->read_some(samples)) {
        const auto piece = std::span{samples}.first(frames * reader->info().channels);
        if (peak_of(piece) >= headroom->ceiling) return true;
    }
    return false;
} catch (const FileError&) {
    return false;  // Such as a raw file, which does not say what it holds.
}

Mirror::Result result_of(Mirror::Action action, const Record& record) {
    return {action, {.excess_db = static_cast<double>(record.excess) / 100}};
}

}  // namespace

Mirror::Mirror(const Roots& roots, const FileConverter& converter, Journal& journal)
    : options_{converter.options()},
      roots_{roots},
      converter_{converter},
      journal_{journal},
      settings_{digest_of_settings(converter)},
      input_folder_{digest_of(roots.real_in.string())} {}

Mirror::Result Mirror::update(const fs::path& folder, const std::string& name, FileJob& job) const {
    Record record{.settings = settings_,
                  .input_folder = input_folder_,
                  .output = (folder / output_name(name, options_.extension)).generic_string()};
    job.input = (roots_.in / folder / name).string();
    job.output = (roots_.out / record.output).string();

    // Taken first, so that a change during the work shows on the next run.
    const auto input = os::status_of(job.input);
    if (!input) throw FileError::from_errno(job.input, "cannot open");
    if (!input->is_file()) throw FileError{job.input, "is not an ordinary file"};
    record.input_stamp = input_stamp(*input);

    std::optional<Record> earlier;
    if (const auto output = os::status_of(job.output)) {
        if (!output->is_file()) throw FileError{job.output, "is not an ordinary file"};
        if (output->is_same_as(*input)) {
            throw FileError{job.output, "is the same file as its input"};
        }
        protect(converter_.other_files().files, job.output);
        record.output_stamp = output_stamp(*output);
        earlier = journal_.find(record.output, record.output_stamp);
    }
    const bool has_folder = earlier && earlier->input_folder == input_folder_;
    const bool has_stamp = has_folder && earlier->input_stamp == record.input_stamp;
    const bool is_measured = earlier && earlier->excess != Record::unmeasured;
    const bool has_settings = earlier && earlier->settings == settings_;
    if (has_settings && has_stamp && is_measured) {
        journal_.keep(*earlier);
        return result_of(Action::kept, *earlier);
    }

    // Copying a corpus changes its times, and reading it costs far less than converting it.
    record.input_contents = has_stamp ? earlier->input_contents : digest_of_contents(job.input);
    const bool has_contents = earlier && earlier->input_contents == record.input_contents;
    if (has_settings && has_contents &&
        (is_measured || !(may_be_clipped(job.output) || converter_.was_misread(job)))) {
        record.excess = is_measured ? earlier->excess : 0;
        journal_.add(record);
        journal_.drop_earlier(record.output);
        return result_of(Action::kept, record);
    }

    // What another corpus gave under the same name is not ours to replace.
    if (!has_folder && !has_contents) earlier.reset();
    prepare_folder(job);
    FileJob checked = job;
    checked.check = [&](const Descriptor& file, const Outcome& made) {
        // An output of this very input lacks just as much.
        if (made.damage && !has_contents && would_lose_data(job.output, file, made, {})) {
            throw FileError{job.output,
                            "stays as it was, since not all of its input could be read (" +
                                *made.damage + "); mend the input, or remove the output"};
        }
        if (!options_.overwrite && would_lose_data(job.output, file, made, earlier)) {
            throw FileError{job.output, "is in the way: it was not made from " + job.input +
                                            ", or has been changed since; --overwrite replaces it"};
        }
        const auto status = os::status_of(file.get());
        if (!status) throw FileError::from_errno(job.output, "cannot write");
        record.output_stamp = output_stamp(*status);
        record.excess = static_cast<std::uint64_t>(std::llround(100 * made.excess_db));
        journal_.add(record);
    };
    Outcome outcome = converter_.convert(checked);
    journal_.drop_earlier(record.output);

    if (outcome.became_lossy && !options_.write.type) {
        outcome.warnings.push_back(
            job.output + ": is lossy, as its extension says, but its input is not; see --type");
    }
    for (const std::string& warning : outcome.warnings) warn(warning);
    return {earlier ? Action::redone : Action::converted, std::move(outcome)};
}

void Mirror::prepare_folder(const FileJob& job) const {
    if (roots_.is_input(os::real_path(job.output))) {
        throw FileError{job.input, "its output would lie inside IN"};
    }
    const fs::path folder = fs::path{job.output}.parent_path();
    std::error_code error;
    fs::create_directories(folder, error);
    if (error) throw FileError::from_code(job.output, "cannot create its folder", error.value());
}

}  // namespace sincline::host
