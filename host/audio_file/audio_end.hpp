// Where audio really ends, in a file whose header cannot be trusted to say.
#pragma once

#include "host/io/input_file.hpp"

#include <bit>

namespace sincline::host {

/// The size of the ID3v2 tag that starts with these ten bytes, or 0.
[[nodiscard]] std::int64_t id3_bytes(std::string_view start);

/// Where the ID3v2 tags end that taggers put in front of any type.
[[nodiscard]] std::int64_t end_of_id3(InputFile& file);

inline constexpr std::size_t tag_head_bytes = 32;

/// The size of the ID3 or APE tag that starts with these bytes, or 0.
[[nodiscard]] std::int64_t tag_bytes(std::string_view start);

/// Where the tags and the padding end that lie from `offset` on.
[[nodiscard]] std::int64_t skip_tags(InputFile& file, std::int64_t offset);

/// The ID3v1, Lyrics3 and APE tags after the audio, by their offsets.
struct EndTags {
    std::int64_t start = 0;
    std::optional<std::int64_t> id3v1{};
    std::optional<std::int64_t> ape_footer{};
};

[[nodiscard]] EndTags find_end_tags(InputFile& file, std::int64_t end);

/// Whether a chunk's name is four printable letters, and a size follows.
[[nodiscard]] bool is_chunk_head(std::string_view head);

/// Whether WAV or AIFF files often have a chunk of that name after their audio.
[[nodiscard]] bool is_usual_chunk(std::string_view name);

/// Where such a name or an ID3v2 tag may start, though `bytes` end within it. Else their size.
[[nodiscard]] std::size_t find_usual_chunk(std::string_view bytes, std::size_t from);

/// Whether chunks or a tag start at `offset`, and go on to `end`.
[[nodiscard]] bool is_trailer(InputFile& file, std::int64_t offset, std::int64_t end,
                              std::endian order);

/// Where the chunks and tags that end the file begin, at `from` or later.
[[nodiscard]] std::int64_t start_of_trailer(InputFile& file, std::int64_t from, std::endian order);

/// `claimed`, unless uncompressed samples go on after it, as when a recorder has crashed.
[[nodiscard]] std::int64_t real_audio_end(InputFile& file, std::int64_t claimed, std::endian order);

/// Fewer after the audio, such as the end of a line, can hold none.
inline constexpr std::int64_t least_junk_bytes = 8;

inline constexpr const char* stale_header_warning =
    "its header was never brought up to date, so it is read to its real end";

}  // namespace sincline::host
