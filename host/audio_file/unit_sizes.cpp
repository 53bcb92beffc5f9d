#include "host/audio_file/unit_sizes.hpp"

#include "host/audio_file/audio_end.hpp"
#include "host/audio_file/bytes.hpp"
#include "host/audio_file/mpeg_frames.hpp"
#include "host/audio_file/ogg_pages.hpp"
#include "host/audio_file/wav_format.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace sincline::host {
namespace {

/// The limit leaves room for sums.
std::int64_t number(std::string_view head, std::size_t offset, std::size_t size,
                    std::endian order = std::endian::little) {
    return static_cast<std::int64_t>(
        std::min<std::uint64_t>(load(head, offset, size, order), 1ULL << 56));
}

std::int64_t big_number(std::string_view head, std::size_t offset, std::size_t size) {
    return number(head, offset, size, std::endian::big);
}

UnitSize mp4_box_size() {
    return [is_first = true, has_movie = false](std::string_view head) mutable -> std::int64_t {
        const std::string_view name = head.substr(std::min<std::size_t>(4, head.size()), 4);
        const std::int64_t size =
            big_number(head, 0, 4) == 1 ? big_number(head, 8, 8) : big_number(head, 0, 4);
        const bool is_again = (!std::exchange(is_first, false) && name == "ftyp") ||
                              (name == "moov" && std::exchange(has_movie, true));
        if (is_again || head.size() < 8 || !is_chunk_head(std::string{name} + "size")) return 0;
        if (size == 0) return open_unit;
        // A larger size is more likely another type's mark, or text.
        return size >= 8 && (size < 1 << 28 || name == "mdat" || name == "moov") ? size : 0;
    };
}

UnitSize matroska_element_size() {
    return [is_first = true](std::string_view head) mutable -> std::int64_t {
        constexpr std::int64_t header = 0x1A45DFA3, segment = 0x18538067, cluster = 0x1F43B675;
        // What a segment holds, and what a cluster does.
        constexpr std::array<std::int64_t, 18> known{
            segment,    cluster,    0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1C53BB6B,
            0x1941A469, 0x1043A770, 0x1254C367, 0xEC,       0xBF,       0xE7,
            0xA7,       0xAB,       0xA3,       0xA0,       0xAF,       0x5854};
        const auto width_at = [&](std::size_t at) -> std::size_t {
            return std::countl_zero(static_cast<std::uint8_t>(load(head, at, 1))) + 1U;
        };
        const std::size_t id_bytes = width_at(0), size_bytes = width_at(id_bytes);
        if (id_bytes > 4 || size_bytes > 8) return 0;
        const std::int64_t id = big_number(head, 0, id_bytes);
        if (std::exchange(is_first, false) ? id != header : std::ranges::count(known, id) == 0)
            return 0;
        const std::uint64_t unknown = (1ULL << 7 * size_bytes) - 1;
        const std::uint64_t size = load(head, id_bytes, size_bytes, std::endian::big) & unknown;
        const bool is_entered = id == segment || (id == cluster && size == unknown);
        return static_cast<std::int64_t>(id_bytes + size_bytes + (is_entered ? 0 : size));
    };
}

UnitSize asf_object_size() {
    return [is_first = true](std::string_view head) mutable -> std::int64_t {
        // The start of each GUID: the data's, and those of four kinds of index.
        constexpr std::array<std::int64_t, 5> later{0x75B22636, 0x33000890, 0xD6E229D3, 0xFEB103F8,
                                                    0x3CB73FD0};
        const std::int64_t id = number(head, 0, 4), size = number(head, 16, 8);
        if (!std::exchange(is_first, false) && std::ranges::count(later, id) == 0) return 0;
        constexpr std::int64_t empty_data_bytes = 50;
        return id == later[0] && size <= empty_data_bytes ? open_unit : size;
    };
}

UnitSize avi_chunk_size() {
    return
        [is_first = true, left = std::int64_t{0}](std::string_view head) mutable -> std::int64_t {
            if (!is_chunk_head(head)) return 0;
            const std::string_view name = head.substr(0, 4), kind = head.substr(8, 4);
            std::int64_t bytes = 8 + number(head, 4, 4) + number(head, 4, 4) % 2;
            if (name == "RIFF") {
                if (!std::exchange(is_first, false) && kind != "AVIX") return 0;
                left = number(head, 4, 4) == wav::open_size ? 0 : bytes;
            }
            // Where the header's size is wrong, only the usual names tell a chunk from another
            // file.
            const bool is_numbered = std::isdigit(name[0]) != 0 && std::isdigit(name[1]) != 0;
            const bool is_usual = is_numbered || is_usual_chunk(name) || name == "idx1";
            if (!is_usual && bytes > left && name != "RIFF") return 0;
            if (name == "RIFF" || (name == "LIST" && kind == "movi")) bytes = 12;
            left -= bytes;
            return bytes;
        };
}

UnitSize wavpack_block_size() {
    return [has_audio = false](std::string_view head) mutable -> std::int64_t {
        if (!head.starts_with("wvpk")) return 0;
        const bool starts_audio = number(head, 16, 4) == 0 && number(head, 20, 4) > 0 &&
                                  (number(head, 24, 4) & 0x800) != 0;
        return starts_audio && std::exchange(has_audio, true) ? 0 : 8 + number(head, 4, 4);
    };
}

UnitSize musepack_packet_size() {
    return [is_first = true, has_ended = false](std::string_view head) mutable -> std::int64_t {
        if (std::exchange(is_first, false)) return 4;
        if (std::exchange(has_ended, has_ended || head.starts_with("SE"))) return 0;
        std::int64_t size = 0;
        for (std::size_t at = 2; at < 9; ++at) {
            size = size << 7 | (number(head, at, 1) & 0x7F);
            if (number(head, at, 1) < 0x80) break;
        }
        return size;
    };
}

UnitSize amr_frame_size(std::string_view first) {
    if (!first.starts_with("#!AMR\n") && !first.starts_with("#!AMR-WB\n")) return {};
    const bool is_wide = first.starts_with("#!AMR-WB");
    return [is_wide, is_first = true](std::string_view head) mutable -> std::int64_t {
        constexpr std::array narrow{13, 14, 16, 18, 20, 21, 27, 32, 6, 0, 0, 0, 0, 0, 0, 1};
        constexpr std::array wide{18, 24, 33, 37, 41, 47, 51, 59, 61, 6, 0, 0, 0, 0, 1, 1};
        if (std::exchange(is_first, false)) return is_wide ? 9 : 6;
        const std::uint64_t byte = load(head, 0, 1);
        return byte == 0 || (byte & 0x83) != 0 ? 0 : (is_wide ? wide : narrow)[byte >> 3];
    };
}

std::int64_t program_stream_packet_size(std::string_view head) {
    const std::int64_t code = big_number(head, 0, 4);
    if (code == 0x1B9) return 4;
    if (code == 0x1BA)
        return big_number(head, 4, 1) >> 6 == 1 ? 14 + (big_number(head, 13, 1) & 7) : 12;
    return code > 0x1BA && code <= 0x1FF ? 6 + big_number(head, 4, 2) : 0;
}

/// Cameras and discs put a time of four bytes before each packet.
UnitSize transport_packet_size(std::string_view first) {
    const std::size_t prefix = first.starts_with('G') && load(first, 188, 1) == 'G' ? 0 : 4;
    return [prefix](std::string_view head) {
        return load(head, prefix, 1) == 'G' ? static_cast<std::int64_t>(188 + prefix) : 0;
    };
}

std::int64_t mpeg_frame_size(std::string_view head) {
    return MpegHeader::of(head).value_or(MpegHeader{}).bytes;
}

}  // namespace

UnitSize unit_size_for(std::string_view type, std::string_view first) {
    if (type == "mov") return mp4_box_size();
    if (type == "matroska") return matroska_element_size();
    if (type == "asf") return asf_object_size();
    if (type == "avi") return avi_chunk_size();
    if (type == "wv") return wavpack_block_size();
    if (type == "mpc8") return musepack_packet_size();
    if (type == "amr") return amr_frame_size(first);
    if (type == "mpeg") return program_stream_packet_size;
    if (type == "mpegts") return transport_packet_size(first);
    if (type == "mp3") return mpeg_frame_size;
    if (type == "aac") return adts_frame_size;
    if (type == "ac3" || type == "eac3") return ac3_frame_size;
    if (type == "dts") return dts_frame_size;
    if (type == "ogg") return ogg_page_size;
    return {};
}

UnitSize chunk_size(std::endian order) {
    return [order](std::string_view head) {
        return is_chunk_head(head) ? 8 + number(head, 4, 4, order) : 0;
    };
}

std::int64_t wave64_chunk_size(std::string_view head) {
    // Its GUIDs have no pattern, but the high half of a size is zero.
    return load(head, 0, 1) != 0 && number(head, 16, 8) >= 24 && number(head, 20, 4) == 0
               ? number(head, 16, 8)
               : 0;
}

std::int64_t caf_chunk_size(std::string_view head) {
    return is_chunk_head(head) && big_number(head, 4, 4) == 0 ? 12 + big_number(head, 4, 8) : 0;
}

std::int64_t flv_tag_size(std::string_view head) {
    const std::int64_t kind = big_number(head, 0, 1) & ~0x20;
    const bool is_tag =
        (kind == 8 || kind == 9 || kind == 15 || kind == 18) && big_number(head, 8, 3) == 0;
    return is_tag ? 11 + big_number(head, 1, 3) + 4 : 0;
}

std::int64_t adts_frame_size(std::string_view head) {
    const std::int64_t bytes = big_number(head, 3, 3) >> 5 & 0x1FFF;
    return (big_number(head, 0, 2) & 0xFFF6) == 0xFFF0 && bytes >= 7 ? bytes : 0;
}

std::int64_t ac3_frame_size(std::string_view head) {
    constexpr std::array kilobits{32,  40,  48,  56,  64,  80,  96,  112, 128, 160,
                                  192, 224, 256, 320, 384, 448, 512, 576, 640};
    if (!head.starts_with("\x0B\x77")) return 0;
    const bool is_enhanced = big_number(head, 5, 1) >> 3 > 10;
    if (is_enhanced) return 2 * ((big_number(head, 2, 2) & 0x7FF) + 1);
    const std::uint64_t rate_code = load(head, 4, 1) >> 6, size_code = load(head, 4, 1) & 63;
    if (rate_code == 3 || size_code / 2 >= kilobits.size()) return 0;
    const int words =
        kilobits[size_code / 2] * 96'000 / std::array{48'000, 44'100, 32'000}[rate_code];
    return 2 * (words + static_cast<std::int64_t>(rate_code == 1 ? size_code % 2 : 0));
}

std::int64_t dts_frame_size(std::string_view head) {
    if (big_number(head, 0, 4) == 0x7FFE8001) return (big_number(head, 5, 3) >> 4 & 0x3FFF) + 1;
    if (big_number(head, 0, 4) != 0x64582025) return 0;
    // An extension, whose header has one of two lengths.
    const std::int64_t bits = big_number(head, 5, 5);
    return ((bits >> 37 & 1) != 0 ? bits >> 5 & 0xF'FFFF : bits >> 13 & 0xFFFF) + 1;
}

}  // namespace sincline::host
