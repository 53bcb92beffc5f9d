#include "host/audio_file/audio_reader.hpp"

#include "host/audio_file/sndfile_reader.hpp"
#include "host/audio_file/wav_reader.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"

namespace sincline::host {

std::unique_ptr<AudioReader> AudioReader::open(const std::string& path) {
    InputFile file{path};
    if (file.peek(0, 1).empty()) throw FileError{file.name(), "is empty"};
    // Plain WAV has a reader of its own: libsndfile drops the audio of some files of unknown
    // length, stops others at 2 or 4 GB, and reads 24 bits in 4 bytes as noise.
    std::optional<WavHeader> header = parse_wav_start(file);
    if (header) parse_wav_end(file, *header);
    if (header && header->is_plain) return open_wav_reader(std::move(file), *header);
    return open_sndfile_reader(std::move(file), path, header);
}

Frames AudioReader::read_some(std::span<double> samples) {
    const Frames frames = ended_ ? 0 : decode(samples);
    ended_ = frames == 0;
    position_ += frames;
    return frames;
}

Frames AudioReader::read(std::span<double> samples) {
    const Frames wanted = std::ssize(samples) / info_.channels;
    Frames done = 0;
    while (done < wanted && !ended_) {
        done += read_some(samples.subspan(static_cast<std::size_t>(done * info_.channels)));
    }
    return done;
}

void AudioReader::add_warnings_of(const AudioReader& source) {
    warnings_.insert(warnings_.end(), source.warnings_.begin(), source.warnings_.end());
    if (source.damage_) damage_ = source.damage_;
}

void AudioReader::add_warnings_of(const WavHeader& header) {
    for (const std::string& cause : header.warnings) add_warning(cause);
    if (header.joined_bytes > 0) warn_of_unread(header.joined_bytes);
}

void AudioReader::warn_of_damage(const std::string& cause) {
    add_warning(cause);
    damage_ = warnings_.back();
}

void AudioReader::warn_of_truncation() {
    warn_of_damage("is truncated: its audio breaks off after " + counted(position_, "frame"));
}

void AudioReader::warn_of_unread(std::int64_t bytes) {
    warn_of_damage(counted(bytes, "byte") + " after the end that its header gives were left out");
}

}  // namespace sincline::host
