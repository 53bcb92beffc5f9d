// The chunks of AIFF and CAF, for what their libraries do not pass on, and those in WAV's lists.
#pragma once

#include "host/io/input_file.hpp"

#include <bit>
#include <vector>

namespace sincline::host {

enum class ChunkStyle : std::uint8_t { aiff, caf };

struct ChunkPlace {
    std::int64_t offset = 0;  ///< Of its body.
    std::int64_t size = 0;    ///< As claimed. In CAF, -1 runs to the end.
};

/// The first of that name.
[[nodiscard]] std::optional<ChunkPlace> find_chunk(InputFile& file, ChunkStyle style,
                                                   std::string_view name);

/// Up to `most` bytes of it. Empty if there is none.
[[nodiscard]] std::string chunk_body(InputFile& file, ChunkStyle style, std::string_view name,
                                     std::int64_t most = 1 << 22);

struct ListEntry {
    std::string_view name;
    std::string_view body;
    std::size_t offset;  ///< Of its body, in the list.
};

/// Of the body of a LIST chunk.
[[nodiscard]] std::vector<ListEntry> list_entries(std::string_view list,
                                                  std::endian order = std::endian::little);

}  // namespace sincline::host
