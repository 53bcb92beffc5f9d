#include "host/audio_file/chunks.hpp"

#include "host/audio_file/bytes.hpp"

#include <algorithm>

namespace sincline::host {

std::optional<ChunkPlace> find_chunk(InputFile& file, ChunkStyle style, std::string_view name) {
    const bool is_caf = style == ChunkStyle::caf;
    const std::size_t head_bytes = is_caf ? 12 : 8;
    for (std::int64_t offset = is_caf ? 8 : 12;;) {
        const std::string head = file.peek(offset, head_bytes);
        if (head.size() < head_bytes || head[0] == 0) return std::nullopt;
        const auto size =
            static_cast<std::int64_t>(load(head, 4, head_bytes - 4, std::endian::big));
        offset += static_cast<std::int64_t>(head_bytes);
        if (head.starts_with(name)) return ChunkPlace{offset, size};
        if (size < 0 || size > 1LL << 50) return std::nullopt;
        offset += size + (is_caf ? 0 : size % 2);
    }
}

std::string chunk_body(InputFile& file, ChunkStyle style, std::string_view name,
                       std::int64_t most) {
    const std::optional<ChunkPlace> place = find_chunk(file, style, name);
    if (!place || place->size < 0) return "";
    return file.peek(place->offset, static_cast<std::size_t>(std::min(place->size, most)));
}

std::vector<ListEntry> list_entries(std::string_view list, std::endian order) {
    std::vector<ListEntry> entries;
    for (std::size_t at = 4; at + 8 <= list.size();) {
        const std::size_t size = load(list, at + 4, 4, order);
        entries.push_back({list.substr(at, 4), list.substr(at + 8, size), at + 8});
        at += 8 + size + size % 2;
    }
    return entries;
}

}  // namespace sincline::host
