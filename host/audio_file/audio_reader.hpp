// Reads an audio file or pipe as interleaved doubles. Its contents decide its type.
#pragma once

#include "host/audio_file/audio_info.hpp"
#include "host/io/input_file.hpp"

#include <memory>
#include <span>
#include <vector>

namespace sincline::host {

struct WavHeader;

class AudioReader {
public:
    /// WAV, and what libsndfile reads: open_audio() takes more. "-" is standard input.
    /// Throws FileError.
    [[nodiscard]] static std::unique_ptr<AudioReader> open(const std::string& path);

    virtual ~AudioReader() = default;
    AudioReader(const AudioReader&) = delete;
    AudioReader& operator=(const AudioReader&) = delete;

    /// Reads at least one frame, and returns 0 only at the end. A pipe gives what it has, so
    /// that live audio flows on. Throws FileError.
    [[nodiscard]] Frames read_some(std::span<double> samples);

    /// Like read_some(), but comes back short only at the end.
    [[nodiscard]] Frames read(std::span<double> samples);

    /// For messages.
    [[nodiscard]] const std::string& name() const noexcept { return name_; }
    [[nodiscard]] const AudioInfo& info() const noexcept { return info_; }

    /// For adding tags.
    [[nodiscard]] AudioInfo& amend_info() noexcept { return info_; }

    /// Whether it reads a pipe as the audio arrives, and so may wait for any length of time.
    [[nodiscard]] virtual bool is_streaming() const noexcept { return false; }

    /// Whether exactly info().frames will come, unless the file changes meanwhile.
    [[nodiscard]] virtual bool has_sure_length() const noexcept { return false; }

    /// Frames read so far.
    [[nodiscard]] Frames position() const noexcept { return position_; }

    /// Faults that reading got past, each naming the file. Complete once the end is reached.
    [[nodiscard]] const std::vector<std::string>& warnings() const noexcept { return warnings_; }

    /// What was found wrong with the header of the file that this reads.
    void add_warnings_of(const WavHeader& header);

    /// The warning that says that some audio could not be read, if there is one.
    [[nodiscard]] const std::optional<std::string>& damage() const noexcept { return damage_; }

protected:
    AudioReader(std::string name, AudioInfo info)
        : name_{std::move(name)}, info_{std::move(info)} {}

    void add_warning(const std::string& cause) { warnings_.push_back(name_ + ": " + cause); }
    void add_warnings_of(const AudioReader& source);
    void warn_of_damage(const std::string& cause);
    void warn_of_truncation();
    void warn_of_unread(std::int64_t bytes);

private:
    /// As read_some(). It is not called again once it has returned 0.
    virtual Frames decode(std::span<double> samples) = 0;

    std::string name_;
    AudioInfo info_;
    std::vector<std::string> warnings_;
    std::optional<std::string> damage_;
    Frames position_ = 0;
    bool ended_ = false;
};

}  // namespace sincline::host
