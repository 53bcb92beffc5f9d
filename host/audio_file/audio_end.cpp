#include "host/audio_file/audio_end.hpp"

#include "host/audio_file/bytes.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

namespace sincline::host {
namespace {

constexpr std::array<std::string_view, 22> usual_chunks{
    "LIST", "id3 ", "ID3 ", "cue ", "smpl", "inst", "acid", "iXML", "bext", "JUNK", "_PMX",
    "axml", "cart", "MARK", "INST", "COMT", "NAME", "AUTH", "ANNO", "APPL", "COMM", "info"};

/// Whether whole chunks lie end to end from `offset` to `end`. Samples hardly ever do.
bool are_chunks(InputFile& file, std::int64_t offset, std::int64_t end, std::endian order) {
    constexpr int enough = 8;
    for (int count = 0; count < enough && offset < end; ++count) {
        const std::string head = file.peek(offset, 10);
        if (id3_bytes(head) > 0) return offset + id3_bytes(head) <= end;
        if (!is_chunk_head(head))
            return count > 0 && head.find_first_not_of('\0') == std::string::npos;
        offset += 8 + static_cast<std::int64_t>(load(head, 4, 4, order));
        if (offset < end && !is_chunk_head(file.peek(offset, 8))) ++offset;  // Its padding.
    }
    return offset <= end + 1;
}

/// Where the run of `byte` ends that starts at `offset`.
std::int64_t skip_run(InputFile& file, std::int64_t offset, char byte) {
    for (std::size_t step = 64;; step = std::min<std::size_t>(4 * step, 1 << 16)) {
        const std::string bytes = file.peek(offset, step);
        const std::size_t count = std::min(bytes.find_first_not_of(byte), bytes.size());
        offset += static_cast<std::int64_t>(count);
        if (count < step) return offset;
    }
}

}  // namespace

std::int64_t id3_bytes(std::string_view start) {
    if (start.size() < 10 || !start.starts_with("ID3") || start[3] < 2 || start[3] > 4) return 0;
    if ((load(start, 6, 4) & 0x8080'8080) != 0) return 0;
    std::int64_t size = 0;
    for (const char digit : start.substr(6, 4)) size = size << 7 | digit;
    const bool has_footer = (start[5] & 0x10) != 0;
    return size + (has_footer ? 20 : 10);
}

std::int64_t end_of_id3(InputFile& file) {
    std::int64_t offset = 0;
    while (const std::int64_t bytes = id3_bytes(file.peek(offset, 10))) offset += bytes;
    return offset;
}

std::int64_t tag_bytes(std::string_view start) {
    if (start.starts_with("TAG")) return 128;
    if (start.starts_with("APETAGEX")) {
        const bool is_header = (load(start, 20, 4) >> 29 & 1) != 0;
        return 32 + static_cast<std::int64_t>(is_header ? load(start, 12, 4) : 0);
    }
    return id3_bytes(start);
}

std::int64_t skip_tags(InputFile& file, std::int64_t offset) {
    for (;;) {
        const std::string start = file.peek(offset, tag_head_bytes);
        const std::int64_t bytes = tag_bytes(start);
        if (bytes > 0 && offset + bytes <= file.size()) {
            offset += bytes;
        } else if (start.starts_with('\0') || start.starts_with("\xFF\xFF\xFF\xFF")) {
            offset = skip_run(file, offset, start[0]);
        } else {
            return offset;
        }
    }
}

EndTags find_end_tags(InputFile& file, std::int64_t end) {
    const auto last = [&](std::int64_t count) {
        return end < count ? "" : file.peek(end - count, static_cast<std::size_t>(count));
    };
    EndTags tags;
    if (last(128).starts_with("TAG")) {
        end -= 128;
        tags.id3v1 = end;
        if (last(227).starts_with("TAG+")) end -= 227;
    }
    // Taggers put the other two in either order.
    for (int round = 0; round < 2; ++round) {
        const std::string footer = last(32);
        if (footer.ends_with("LYRICS200")) {
            end -= std::clamp<std::int64_t>(15 + std::strtoll(&footer[17], nullptr, 10), 0, end);
        } else if (footer.ends_with("LYRICSEND")) {
            const std::string lyrics = last(std::min<std::int64_t>(5120, end));
            end -= static_cast<std::int64_t>(lyrics.size() -
                                             std::min(lyrics.rfind("LYRICSBEGIN"), lyrics.size()));
        } else if (footer.starts_with("APETAGEX")) {
            const std::uint64_t header_bytes = load(footer, 20, 4) >> 31 != 0 ? 32 : 0;
            const auto bytes = static_cast<std::int64_t>(load(footer, 12, 4) + header_bytes);
            if (bytes > end) break;
            tags.ape_footer = end - 32;
            end -= bytes;
        }
    }
    tags.start = end;
    return tags;
}

bool is_chunk_head(std::string_view head) {
    return head.size() >= 8 &&
           std::ranges::all_of(head.substr(0, 4), [](char c) { return c >= ' ' && c <= '~'; });
}

bool is_usual_chunk(std::string_view name) {
    return std::ranges::count(usual_chunks, name) > 0;
}

std::size_t find_usual_chunk(std::string_view bytes, std::size_t from) {
    static const auto starts_name = [] {
        std::vector<std::uint8_t> table(1 << 16);
        for (const std::string_view name : usual_chunks) table[load(name, 0, 2)] = 1;
        return table;
    }();
    for (; from < bytes.size(); ++from) {
        if (from + 1 < bytes.size() && starts_name[load(bytes, from, 2)] == 0) continue;
        const std::string_view start = bytes.substr(from, 4);
        const auto fits = [start](std::string_view name) { return name.starts_with(start); };
        if (start.starts_with("ID3") || std::ranges::any_of(usual_chunks, fits)) return from;
    }
    return bytes.size();
}

bool is_trailer(InputFile& file, std::int64_t offset, std::int64_t end, std::endian order) {
    const std::string head = file.peek(offset, 10);
    // A bare tag's few marks could be samples, so it must end just where the file does.
    return id3_bytes(head) == end - offset ||
           (is_usual_chunk(head.substr(0, 4)) && are_chunks(file, offset, end, order));
}

std::int64_t start_of_trailer(InputFile& file, std::int64_t from, std::endian order) {
    constexpr std::int64_t most_trailer_bytes = 8 << 20;
    const std::int64_t end = std::max(find_end_tags(file, file.size().value_or(0)).start, from);
    const std::int64_t first = std::max(from, end - most_trailer_bytes);
    const std::string tail = file.peek(first, static_cast<std::size_t>(end - first));
    for (std::size_t at = find_usual_chunk(tail, 0); at + 8 <= tail.size();
         at = find_usual_chunk(tail, at + 1)) {
        const std::int64_t offset = first + static_cast<std::int64_t>(at);
        if (is_trailer(file, offset, end, order)) return offset;
    }
    return end;
}

std::int64_t real_audio_end(InputFile& file, std::int64_t claimed, std::endian order) {
    const std::int64_t size = file.size().value_or(0);
    if (size - claimed < least_junk_bytes) return claimed;
    const std::int64_t end = find_end_tags(file, size).start;
    for (const std::int64_t start : {claimed, claimed + 1}) {
        // Such a chunk may itself be cut short.
        const std::string name = file.peek(start, 4);
        if (is_usual_chunk(name) || name == "RIFF") return claimed;
        if (are_chunks(file, start, end, order)) return claimed;
    }
    const std::int64_t found = start_of_trailer(file, claimed, order);
    return found - claimed < least_junk_bytes || skip_run(file, claimed, 0) >= found ? claimed
                                                                                     : found;
}

}  // namespace sincline::host
