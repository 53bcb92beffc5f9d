// Parses the header of a WAV, RIFX, RF64 or Wave64 file.
#pragma once

#include "host/audio_file/audio_info.hpp"
#include "host/io/input_file.hpp"

#include <bit>
#include <vector>

namespace sincline::host {

struct WavHeader {
    AudioInfo info{};
    bool is_plain = false;  ///< Integer, floating-point or G.711 samples, as opposed to a codec.
    bool is_wave64 = false;
    bool is_extensible = false;
    bool is_padded_24 = false;  ///< 24 bits in 4 bytes. `info.format` is then pcm24.
    bool is_signed_8 = false;   ///< Never in WAV itself.
    std::endian order = std::endian::little;
    std::int64_t frame_bytes = 0;
    std::int64_t riff_end = 0;  ///< As claimed.
    std::int64_t data_offset = 0;
    /// In a pipe or before parse_wav_end(), as claimed, and empty if that is a placeholder.
    std::optional<std::int64_t> data_bytes{};
    bool has_wrong_size = false;    ///< The header does not give `data_bytes`.
    int code = 0;                   ///< WAV's number for the codec.
    std::int64_t joined_bytes = 0;  ///< Of another WAV file that follows.
    std::vector<std::string> warnings{};
};

/// All that comes before the audio. Nothing if the file is of another type. Throws FileError if it
/// is a broken WAV file.
[[nodiscard]] std::optional<WavHeader> parse_wav_start(InputFile& file);

/// Adds where the audio really ends, and the chunks after it.
void parse_wav_end(InputFile& file, WavHeader& header);

/// For another library's decoder: the file, or a copy whose header gives its true size.
[[nodiscard]] InputFile with_true_size(InputFile& file, const WavHeader& header);

}  // namespace sincline::host
