// Parses the header of a WAV, RIFX or RF64 file.
#pragma once

#include "host/audio_file/audio_info.hpp"
#include "host/io/input_file.hpp"

#include <bit>
#include <vector>

namespace sincline::host {

struct WavHeader {
    AudioInfo info{};
    bool is_plain = false;  ///< Integer, floating-point or G.711 samples, as opposed to a codec.
    bool is_extensible = false;
    bool is_padded_24 = false;  ///< 24 bits in 4 bytes. `info.format` is then pcm24.
    std::endian order = std::endian::little;
    std::int64_t frame_bytes = 0;
    std::int64_t data_offset = 0;
    /// As claimed. Empty if the writer left a placeholder, as it must on a pipe.
    std::optional<std::int64_t> data_bytes{};
    std::vector<std::string> warnings{};
};

/// Nothing if the file is of another type. Throws FileError if it is a broken WAV file.
[[nodiscard]] std::optional<WavHeader> parse_wav_header(InputFile& file);

/// Whether these bytes, found after the audio, start a chunk or a tag rather than more audio.
[[nodiscard]] bool starts_metadata(std::string_view bytes, std::int64_t bytes_left,
                                   std::endian order);

}  // namespace sincline::host
