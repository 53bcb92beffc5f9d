// Tells from a file's contents which library reads it, and from its name whether it may be audio.
#pragma once

#include "host/audio_file/wav_header.hpp"

namespace sincline::host {

enum class Library : std::uint8_t {
    own,  ///< The WAV reader.
    sndfile,
    ffmpeg,
    none,  ///< It cannot be read.
};

struct InputType {
    Library library = Library::sndfile;
    /// As FFmpeg calls its demuxer, or empty. With no library, why not.
    const char* name = "";
    bool is_marked = true;           ///< Its first bytes leave no doubt that it is of this type.
    std::optional<WavHeader> wav{};  ///< From parse_wav_start().
};

/// `extension` counts only where the contents have no mark. With `may_be_raw`, nothing more is
/// asked of those, so that a live pipe is not held up. Throws FileError.
[[nodiscard]] InputType find_input_type(InputFile& file, const std::string& extension,
                                        bool may_be_raw);

/// Whether it starts with a mark that no other data would. Throws FileError.
[[nodiscard]] bool is_surely_audio(InputFile& file);

/// The first offset from `from` on at which there is such a mark. Throws FileError.
[[nodiscard]] std::optional<std::int64_t> find_sure_mark(InputFile& file, std::int64_t from);

enum class NamedAs : std::uint8_t {
    nothing,
    audio,
    video_or_stream,
    plain_samples,  ///< As .raw and .ulaw are.
};

/// Beside the extensions that can be written.
[[nodiscard]] NamedAs find_extension(const std::string& extension);

}  // namespace sincline::host
