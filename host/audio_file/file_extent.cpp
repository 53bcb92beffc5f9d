#include "host/audio_file/file_extent.hpp"

#include "host/audio_file/audio_end.hpp"
#include "host/audio_file/bytes.hpp"
#include "host/audio_file/chunks.hpp"
#include "host/audio_file/flac_frames.hpp"
#include "host/audio_file/unit_sizes.hpp"
#include "host/audio_file/wav_format.hpp"
#include "host/io/file_error.hpp"

#include <cstdlib>

namespace sincline::host {
namespace {

using enum Extent::Ending;
using namespace std::string_view_literals;

bool starts_file(InputFile& file, std::int64_t offset) {
    if (offset >= file.size()) return false;
    InputFile rest = file.slice(offset, file.size().value_or(0));
    try {
        const InputType type = find_input_type(rest, "", false);
        return type.library != Library::none && *type.name != 0;
    } catch (const FileError& error) {
        if (error.is_of_system()) throw;
        return true;  // A broken one.
    }
}

/// `size_at` is as those of unit_sizes.hpp, but takes an offset.
template <class SizeAt>
Extent walk(InputFile& file, std::int64_t start, SizeAt size_at) {
    Extent extent{start, start};
    for (std::int64_t at = start;;) {
        const std::int64_t bytes = size_at(at);
        if (bytes == 0) {
            // Streams go on after tags and padding.
            const std::int64_t after = skip_tags(file, at);
            if (after == at) return extent;
            // The packets of MPEG video start with two zeros.
            at = after - 2 > at && file.peek(after - 2, 3) == "\0\0\1"sv ? after - 2 : after;
        } else if (bytes == open_unit || at + bytes - 1 > file.size()) {
            return {extent.last_unit, at, bytes == open_unit ? open : cut};
        } else {
            // A last byte of padding may be missing.
            extent = {at, std::min(at + bytes, file.size().value_or(0))};
            at += bytes;
        }
    }
}

Extent walk_units(InputFile& file, std::int64_t start, const UnitSize& size_of) {
    FileWindow window{file, file.size().value_or(0)};
    const Extent extent = walk(
        file, start, [&](std::int64_t at) { return size_of(window.look(at, unit_head_bytes)); });
    return extent.end == start ? Extent{start, start, open} : extent;
}

/// Audio whose header gives its size, and any chunks after it.
Extent walk_after_audio(InputFile& file, std::int64_t start, std::optional<std::int64_t> bytes,
                        const UnitSize& chunk_size) {
    if (!bytes) return {start, start, open};
    const std::int64_t end = start + *bytes, size = file.size().value_or(0);
    // Some writers count a last byte of padding, and leave it out.
    if (end >= size) return end > size + 1 ? Extent{start, start, cut} : Extent{start, size};
    const auto whole_chunk = [&](std::int64_t at) -> std::int64_t {
        const std::string head = file.peek(at, unit_head_bytes);
        const std::int64_t found = chunk_size ? chunk_size(head) : 0;
        // Many types start as a chunk does.
        if (found == 0 || id3_bytes(head) > 0 || starts_file(file, at)) return 0;
        if (at + found <= size) return found;
        return is_usual_chunk(head.substr(0, 4)) ? open_unit : 0;
    };
    Extent extent = walk(file, end, [&](std::int64_t at) -> std::int64_t {
        if (const std::int64_t found = whole_chunk(at)) return found;
        // The byte that pads an odd size is not always zero.
        const bool may_pad = at == end || at % 2 != 0;
        return may_pad && whole_chunk(at + 1) != 0 && !starts_file(file, at) ? 1 : 0;
    });
    extent.last_unit = start;
    return extent;
}

/// Whether that is cut off is for its reader to say, which knows the placeholders of each type.
Extent walk_after_pcm(InputFile& file, std::int64_t start, std::int64_t bytes,
                      const UnitSize& chunk_size = {}) {
    const bool is_stated = bytes > 0 && bytes <= file.size().value_or(0) - start;
    return walk_after_audio(file, start, is_stated ? std::optional{bytes} : std::nullopt,
                            chunk_size);
}

Extent walk_apple(InputFile& file, ChunkStyle style) {
    const bool is_caf = style == ChunkStyle::caf;
    const ChunkPlace data =
        find_chunk(file, style, is_caf ? "data" : "SSND").value_or(ChunkPlace{});
    const std::int64_t prefix = is_caf ? 4 : 8;
    return walk_after_pcm(file, data.offset + prefix, std::max<std::int64_t>(data.size, 0) - prefix,
                          is_caf ? caf_chunk_size : chunk_size(std::endian::big));
}

Extent walk_sphere(InputFile& file) {
    const std::string header = file.peek(0, 1024);
    const auto number = [&](std::string_view key) {
        const std::size_t at = header.find(key);
        return at == std::string::npos ? 0 : std::strtod(&header[at + key.size()], nullptr);
    };
    const auto held = [](double value) {
        return value > 0 && value < 1e15 ? static_cast<std::int64_t>(value) : 0;
    };
    return walk_after_pcm(file, held(number("NIST_1A\n")),
                          held(number("sample_count -i ") * number("channel_count -i ") *
                               number("sample_n_bytes -i ")));
}

Extent walk_flac(InputFile& file) {
    FlacFrames frames{file, file.size().value_or(0)};
    Extent extent{.ending = open};
    while (const std::optional<FlacFrame> frame = frames.next(true)) {
        extent = {frame->offset, frame->offset + std::ssize(frame->bytes)};
        if (frame->is_followed) continue;
        for (const std::int64_t end : frames.possible_ends(*frame)) {
            if (holds_no_audio(file, end, file.size().value_or(0)) || file_after(file, end)) {
                return {frame->offset, end};
            }
        }
        return {frame->offset, frame->offset};
    }
    return extent;
}

/// FLV has no end, but its first tag mostly gives its size or its length.
Extent walk_flv(InputFile& file, std::int64_t start) {
    const std::string head = file.peek(start, 4096);
    Extent extent =
        walk_units(file, start + static_cast<std::int64_t>(load(head, 5, 4, std::endian::big)) + 4,
                   flv_tag_size);
    const auto number = [&](std::string_view key) {
        const std::size_t at = head.find(key);
        if (at == std::string::npos) return 0.0;
        const auto value =
            std::bit_cast<double>(load(head, at + key.size() + 1, 8, std::endian::big));
        return value > 0 && value < 1e15 ? value : 0;
    };
    const std::string last = file.peek(extent.last_unit, 8);
    const auto milliseconds = load(last, 7, 1) << 24 | load(last, 4, 3, std::endian::big);
    // Tools that add tags leave the size a little off. A last picture may be shown for long.
    const double bytes = number("\10filesize"), seconds = number("\10duration");
    const double missing_seconds = seconds - static_cast<double>(milliseconds) / 1000;
    if (bytes > 0 ? missing_seconds > 0 && static_cast<double>(extent.end - start) + 16 < bytes
                  : missing_seconds > 2 && milliseconds > 0) {
        extent.stated_end = extent.end + 1;
    }
    return extent;
}

/// Its header may hold that of the WAV file that it was made from.
Extent walk_monkey(InputFile& file, std::int64_t start) {
    const std::string head = file.peek(start, 36);
    const auto field = [&](std::size_t at) { return static_cast<std::int64_t>(load(head, at, 4)); };
    constexpr std::uint64_t first_with_sizes = 3980;
    if (load(head, 4, 2) < first_with_sizes)
        return walk_after_audio(file, start + 32 + field(16), std::nullopt, {});
    return walk_after_audio(file, start + field(8) + field(12) + field(16) + field(20),
                            field(24) + (field(28) % 1024 << 32) + field(32), {});
}

/// Of the types whose header gives the size of all.
std::optional<std::int64_t> stated_bytes(InputFile& file, std::string_view type,
                                         std::int64_t start) {
    const std::string head = file.peek(start, 36);
    std::uint64_t bytes = 0;
    if (type == "dsf") bytes = load(head, 12, 8);
    if (type == "iff") bytes = 12 + load(head, 4, 8, std::endian::big);
    if (type == "8svx") bytes = 8 + load(head, 4, 4, std::endian::big);
    if (type == "tta") {
        // A table gives the size of each frame, which lasts 256/245 of a second.
        const std::uint64_t length = std::max<std::uint64_t>(256 * load(head, 10, 4) / 245, 1);
        const std::uint64_t count = (load(head, 14, 4) + length - 1) / length;
        const std::string table =
            file.peek(start + 22, 4 * std::min<std::uint64_t>(count, 1 << 20));
        bytes = 22 + table.size() + 4;
        for (std::size_t at = 0; at < table.size(); at += 4) bytes += load(table, at, 4);
    }
    if (bytes == 0 || bytes > 1ULL << 50) return std::nullopt;
    return static_cast<std::int64_t>(bytes);
}

}  // namespace

Extent find_extent(InputFile& file, const InputType& type) {
    if (const std::optional<WavHeader>& wav = type.wav) {
        return walk_after_audio(file, wav->data_offset, wav->data_bytes,
                                wav->is_wave64 ? wave64_chunk_size : chunk_size(wav->order));
    }
    const std::string_view name = type.name;
    if (name == "flac") return walk_flac(file);
    const std::int64_t start = end_of_id3(file);
    if (start > 0 && (type.library == Library::sndfile || name == "caf"))
        return {start, start, open};
    if (name == "aiff" || name == "caf")
        return walk_apple(file, name == "caf" ? ChunkStyle::caf : ChunkStyle::aiff);
    if (name == "nistsphere" && type.library == Library::sndfile) return walk_sphere(file);
    if (name == "ape") return walk_monkey(file, start);

    const std::string head = file.peek(start, 12);
    const auto field = [&](std::size_t at, std::endian order) {
        return static_cast<std::int64_t>(load(head, at, 4, order));
    };
    if (name == "au")
        return walk_after_pcm(file, field(4, std::endian::big), field(8, std::endian::big));
    if (name == "flv") return walk_flv(file, start);
    const UnitSize size_of = unit_size_for(name, file.peek(start, unit_head_bytes));
    if (!size_of) return walk_after_audio(file, start, stated_bytes(file, name, start), {});
    Extent extent = walk_units(file, start, size_of);
    if (const std::int64_t bytes = field(4, std::endian::little);
        name == "avi" && bytes != wav::open_size) {
        extent.stated_end = start + 8 + bytes - 1;
    }
    return extent;
}

std::optional<std::int64_t> file_after(InputFile& file, std::int64_t offset) {
    // MP4 and MPEG video start with zeros, which look like padding.
    const std::int64_t after = skip_tags(file, offset);
    for (const std::int64_t start : {after - 3, after - 2, after}) {
        if (start >= offset && starts_file(file, start)) return start;
    }
    return std::nullopt;
}

bool holds_no_audio(InputFile& file, std::int64_t begin, std::int64_t end) {
    return end - begin < least_junk_bytes ||
           find_end_tags(file, end).start - skip_tags(file, begin) < least_junk_bytes;
}

}  // namespace sincline::host
