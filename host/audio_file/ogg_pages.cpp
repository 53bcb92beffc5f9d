#include "host/audio_file/ogg_pages.hpp"

#include "host/audio_file/bytes.hpp"

namespace sincline::host {
namespace {

constexpr std::size_t fixed_header_bytes = 27;
constexpr std::size_t max_header_bytes = fixed_header_bytes + 255;

struct Page {
    bool is_first = false;
    bool is_last = false;
    std::uint64_t stream = 0;
    std::uint64_t number = 0;
    std::int64_t granule = 0;  // -1 if no packet ends on it.
    std::int64_t offset = 0;
    std::int64_t body_offset = 0;
    std::size_t body_bytes = 0;

    [[nodiscard]] std::int64_t end() const {
        return body_offset + static_cast<std::int64_t>(body_bytes);
    }
};

/// The first whole page at or after `offset`. Like a decoder, it skips what is not a page.
std::optional<Page> next_page(InputFile& file, std::int64_t offset) {
    std::string header = file.peek(offset, max_header_bytes);
    while (!header.starts_with("OggS")) {
        if (header.size() < fixed_header_bytes) return std::nullopt;
        offset += static_cast<std::int64_t>(std::min(header.find("OggS"), header.size() - 3));
        header = file.peek(offset, max_header_bytes);
    }
    const std::size_t segments = load(header, 26, 1);
    Page page{.is_first = (load(header, 5, 1) & 2) != 0,
              .is_last = (load(header, 5, 1) & 4) != 0,
              .stream = load(header, 14, 4),
              .number = load(header, 18, 4),
              .granule = static_cast<std::int64_t>(load(header, 6, 8)),
              .offset = offset,
              .body_offset = offset + static_cast<std::int64_t>(fixed_header_bytes + segments)};
    page.body_bytes = static_cast<std::size_t>(offset + ogg_page_size(header) - page.body_offset);
    if (file.peek(page.end() - 1, 1).empty()) return std::nullopt;
    return page;
}

bool starts_audio(std::string_view packet) {
    return packet.starts_with("\1vorbis") || packet.starts_with("OpusHead") ||
           packet.starts_with("\177FLAC") || packet.starts_with("Speex");
}

}  // namespace

std::int64_t ogg_page_size(std::string_view head) {
    if (!head.starts_with("OggS")) return 0;
    const std::size_t segments = load(head, 26, 1);
    std::uint64_t bytes = fixed_header_bytes + segments;
    for (std::size_t i = 0; i < segments; ++i) bytes += load(head, fixed_header_bytes + i, 1);
    return static_cast<std::int64_t>(bytes);
}

std::vector<OggLink> survey_ogg(InputFile& file) {
    std::vector<OggLink> links(1);
    std::optional<Page> last;  // Of the link's audio.
    bool past_headers = false;
    for (auto page = next_page(file, 0); page; page = next_page(file, page->end())) {
        if (page->is_first && past_headers) {
            links.push_back({.offset = page->offset});
            last.reset();
        }
        past_headers = !page->is_first;
        OggLink& link = links.back();
        link.end = page->end();
        if (!last && page->is_first) {
            link.header = file.peek(page->body_offset, 32);
            if (!starts_audio(link.header)) continue;
        } else if (!last || page->stream != last->stream) {
            continue;
        } else if (page->number != last->number + 1 && !link.gap_at) {
            link.gap_at = link.granule;
        }
        if (page->granule > 0 && page->granule < 1LL << 60) link.granule = page->granule;
        link.is_truncated = link.is_truncated && !page->is_last;
        last = page;
    }
    return links;
}

InputFile unwrap_ogg_flac(InputFile& file) {
    // The packets are FLAC's own blocks and frames, after a prefix on the first.
    constexpr std::size_t prefix_bytes = 9;
    const std::string copy_name = scratch_name(file.name());
    Descriptor copy = Descriptor::scratch(copy_name);
    std::optional<Page> page = next_page(file, 0);
    for (const std::uint64_t stream = page ? page->stream : 0; page;
         page = next_page(file, page->end())) {
        if (page->stream != stream) continue;
        std::string body = file.peek(page->body_offset, page->body_bytes);
        if (page->is_first) body.erase(0, prefix_bytes);
        copy.write(body, copy_name);
    }
    return {std::move(copy), file.name()};
}

}  // namespace sincline::host
