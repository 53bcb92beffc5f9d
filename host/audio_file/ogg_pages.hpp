// What the pages of an Ogg file say, and decoders pass over in silence.
#pragma once

#include "host/io/input_file.hpp"

#include <vector>

namespace sincline::host {

/// One link of a chain, as its first audio stream shows it. Most files have just one.
struct OggLink {
    std::int64_t offset = 0;
    std::int64_t end = 0;
    std::string header{};                  ///< The start of the stream's first packet.
    std::int64_t granule = 0;              ///< The position that its last page gives.
    std::optional<std::int64_t> gap_at{};  ///< The position after which pages are first missing.
    bool is_truncated = true;              ///< It has no last page.
};

/// Of the page that starts with these bytes, or 0.
[[nodiscard]] std::int64_t ogg_page_size(std::string_view head);

/// At least one.
[[nodiscard]] std::vector<OggLink> survey_ogg(InputFile& file);

/// The first stream of an Ogg FLAC file as an ordinary FLAC file, in a scratch file.
[[nodiscard]] InputFile unwrap_ogg_flac(InputFile& file);

}  // namespace sincline::host
