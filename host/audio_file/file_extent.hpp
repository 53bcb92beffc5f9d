// How far a file's own structure goes. Decoders stop there, or pass over what follows, with no
// sign.
#pragma once

#include "host/audio_file/input_type.hpp"

namespace sincline::host {

/// A unit is a chunk, box, page, packet or frame.
struct Extent {
    enum class Ending : std::uint8_t {
        closed,  ///< What follows is no unit.
        cut,     ///< The next unit goes past the file's end.
        open,    ///< Nothing says where it ends.
    };

    std::int64_t last_unit = 0;  ///< Where the last whole one starts, or else the audio.
    std::int64_t end = 0;        ///< Where it ends.
    Ending ending = Ending::closed;
    std::int64_t stated_end = 0;  ///< If a header gives it.
};

/// `file` must have a size. Throws FileError, as do the others.
[[nodiscard]] Extent find_extent(InputFile& file, const InputType& type);

/// Where a file that can be read starts, if only tags and padding lie between `offset` and that.
[[nodiscard]] std::optional<std::int64_t> file_after(InputFile& file, std::int64_t offset);

/// Whether there are only tags and padding from `begin` to `end`.
[[nodiscard]] bool holds_no_audio(InputFile& file, std::int64_t begin, std::int64_t end);

}  // namespace sincline::host
