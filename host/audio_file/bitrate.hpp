// How many bits a second lossy output gets.
#pragma once

#include "host/audio_file/file_type.hpp"

namespace sincline::host {

struct BitrateRange {
    std::int64_t least = 0;
    std::int64_t most = 0;
};

/// What the lossy codec of `type` can do at this rate and with these channels.
[[nodiscard]] BitrateRange bitrate_range(const FileType& type, const AudioInfo& info);

/// Enough to be transparent, and no less than `info.bitrate`, as far as the codec allows.
[[nodiscard]] std::int64_t default_bitrate(const FileType& type, const AudioInfo& info);

/// The compression level at which libsndfile's encoder gives `info.bitrate`.
[[nodiscard]] double compression_level(const FileType& type, const AudioInfo& info);

/// What undoes the scaling that LAME applies to its input at `info.bitrate`.
[[nodiscard]] double mp3_input_gain(const AudioInfo& info);

}  // namespace sincline::host
