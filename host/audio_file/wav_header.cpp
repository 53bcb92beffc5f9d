#include "host/audio_file/wav_header.hpp"

#include "host/audio_file/audio_end.hpp"
#include "host/audio_file/bytes.hpp"
#include "host/audio_file/chunks.hpp"
#include "host/audio_file/wav_format.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"

#include <sincline/resample_spec.hpp>

#include <algorithm>
#include <tuple>

namespace sincline::host {
namespace {

constexpr std::int64_t max_metadata_bytes = 16 << 20;

/// This LIST is the one that names cue points and makes regions of them.
constexpr std::array<std::string_view, 10> kept_chunks{"bext", "cue ", "LIST", "smpl", "inst",
                                                       "acid", "iXML", "axml", "chna", "_PMX"};

/// They count in frames, in ways that we do not follow.
constexpr std::array<std::pair<std::string_view, const char*>, 3> unread_chunks{
    {{"cart", "the cart chunk"}, {"plst", "the playlist"}, {"strc", "ACID's slices"}}};

bool starts_chunk(std::string_view bytes, std::int64_t bytes_left, std::endian order) {
    return is_chunk_head(bytes) &&
           static_cast<std::int64_t>(load(bytes, 4, 4, order)) + 7 <= bytes_left;
}

/// sox, arecord and GStreamer claim about 2 GB on a pipe; others claim about 4.
bool is_usual_placeholder(std::int64_t size) {
    return (size >= 0x7FFE'0000 && size <= 0x8000'0000LL) || size >= 0xFFFF'0000LL;
}

std::optional<SampleFormat> plain_format(std::int64_t code, std::int64_t bytes) {
    using enum SampleFormat;
    if (code == wav::integer_code && bytes >= 1 && bytes <= 4) {
        return std::array{pcm8, pcm16, pcm24, pcm32}[static_cast<std::size_t>(bytes - 1)];
    }
    if (code == wav::float_code && bytes == 4) return float32;
    if (code == wav::float_code && bytes == 8) return float64;
    if (code == wav::ulaw_code && bytes == 1) return ulaw;
    if (code == wav::alaw_code && bytes == 1) return alaw;
    return std::nullopt;
}

class Parser {
public:
    /// `file` and `header` must outlive this.
    Parser(InputFile& file, WavHeader& header)
        : file_{file}, header_{header}, head_bytes_{header.is_wave64 ? 24 : 8} {}

    void read_start() {
        const std::string riff = file_.peek(0, header_.is_wave64 ? 24 : 8);
        header_.order = riff.starts_with("RIFX") ? std::endian::big : std::endian::little;
        header_.riff_end = header_.is_wave64 ? number(riff, 16, 8) : 8 + number(riff, 4, 4);
        std::int64_t offset = header_.is_wave64 ? 40 : 12;
        for (;;) {
            const std::string head = head_at(offset);
            if (std::ssize(head) < head_bytes_)
                fail("is truncated: it ends in its header, before any audio");
            if (head.starts_with("data")) break;
            if (load(head, 0, 8) == 0) fail("is damaged: its header has no 'data' chunk");
            offset = take_chunk(offset, head);
        }
        if (header_.info.channels == 0) fail("is damaged: no 'fmt ' chunk comes before its audio");
        header_.data_offset = offset + head_bytes_;
        header_.data_bytes = data_bytes(size_in(head_at(offset)));
    }

    void read_end() {
        if (!header_.is_plain) std::ignore = file_.seekable();  // No decoder streams it.
        const std::optional<std::int64_t> claimed = header_.data_bytes;
        if (file_.size()) find_real_end();
        header_.has_wrong_size = !header_.is_wave64 && header_.data_bytes != claimed;
        if (header_.data_bytes && !header_.is_wave64)
            take_chunks_after(header_.data_offset + *header_.data_bytes);
    }

private:
    [[noreturn]] void fail(const std::string& cause) const { throw FileError{file_.name(), cause}; }

    [[nodiscard]] std::int64_t number(std::string_view bytes, std::size_t offset,
                                      std::size_t size) const {
        // The limit leaves room for sums and for a change of rate.
        return static_cast<std::int64_t>(
            std::min<std::uint64_t>(load(bytes, offset, size, header_.order), max_number));
    }

    [[nodiscard]] std::string head_at(std::int64_t offset) {
        return file_.peek(offset, static_cast<std::size_t>(head_bytes_));
    }

    /// Of a chunk's body.
    [[nodiscard]] std::int64_t size_in(std::string_view head) const {
        if (!header_.is_wave64) return number(head, 4, 4);
        return std::max<std::int64_t>(number(head, 16, 8) - head_bytes_, 0);
    }

    void find_real_end() {
        const std::int64_t start = header_.data_offset;
        if (!header_.data_bytes) {
            header_.data_bytes = start_of_trailer(file_, start, header_.order) - start;
            return;
        }
        const std::int64_t claimed = start + *header_.data_bytes;
        // A Wave64 file that is as long as it says has only its own kind of chunks left.
        if (claimed >= file_.size() || (header_.is_wave64 && header_.riff_end == file_.size()))
            return;
        const std::int64_t end = real_audio_end(file_, claimed, header_.order);
        if (end == claimed) return;
        header_.data_bytes =
            end - start - (header_.is_plain ? (end - start) % header_.frame_bytes : 0);
        header_.warnings.emplace_back(stale_header_warning);
    }

    /// Chunks of odd size are followed by a zero, which some writers forget.
    std::int64_t skip_padding(std::int64_t end, std::int64_t size) {
        if (header_.is_wave64) return (end + 7) / 8 * 8;
        if (size % 2 == 0) return end;
        const std::string next = file_.peek(end, 5);
        for (const char* name : {"data", "fmt ", "LIST"}) {
            if (next.starts_with(name)) return end;
        }
        return end + 1;
    }

    /// Returns the offset of the next chunk.
    std::int64_t take_chunk(std::int64_t offset, const std::string& head) {
        const std::string name = head.substr(0, 4);
        const std::int64_t size = size_in(head), start = offset + head_bytes_;
        const auto body = [&] { return file_.peek(start, static_cast<std::size_t>(size)); };
        if (size > max_metadata_bytes) return skip_padding(start + size, size);

        if (name == "fmt " && header_.info.channels == 0) {
            take_format(body());
        } else if (name == "ds64") {
            long_data_bytes_ = number(body(), 8, 8);
        } else if (name == "LIST" && file_.peek(start, 4) != "adtl") {
            take_tags(body());
        } else if (name == "id3 " || name == "ID3 ") {
            header_.info.id3 = body();
        } else if (std::ranges::count(kept_chunks, name) > 0) {
            if (header_.order == std::endian::little) header_.info.wav_chunks[name] = body();
        }
        for (const auto& [chunk, what] : unread_chunks) {
            if (name == chunk) header_.info.unread.emplace_back(what);
        }
        return skip_padding(start + size, size);
    }

    void take_chunks_after(std::int64_t data_end) {
        const std::int64_t file_end = file_.size().value_or(0);
        if (data_end >= file_end) return;
        std::int64_t offset = skip_padding(data_end, data_end - header_.data_offset);
        for (;;) {
            const std::string head = file_.peek(offset, 8);
            if (head.starts_with("RIFF")) header_.joined_bytes = file_end - offset;
            if (header_.joined_bytes > 0 || !starts_chunk(head, file_end - offset, header_.order))
                return;
            offset = take_chunk(offset, head);
        }
    }

    void take_tags(std::string_view list) {
        if (!list.starts_with("INFO")) return;
        for (const auto& [name, body, offset] : list_entries(list, header_.order)) {
            const std::string_view text = body.substr(0, body.find('\0'));
            std::string key = std::string{wav::other_tag_prefix}.append(name);
            for (const auto& [known, tag] : wav::tag_names) {
                if (name == known) key = tag;
            }
            if (!text.empty()) header_.info.tags[key] = {std::string{text}};
        }
    }

    void take_format(std::string_view format) {
        if (format.size() < 16) fail("is truncated: its 'fmt ' chunk is incomplete");
        AudioInfo& info = header_.info;
        info.channels = static_cast<int>(number(format, 2, 2));
        info.rate = number(format, 4, 4);
        if (info.channels < 1 || info.channels > max_channels) {
            fail("has " + counted(info.channels, "channel") + "; 1 to " +
                 std::to_string(max_channels) + " can be read");
        }
        if (info.rate == 0) fail("is damaged: its header gives a rate of 0 Hz");

        std::int64_t code = number(format, 0, 2);
        std::int64_t valid_bits = 0;
        header_.is_extensible = code == wav::extensible_code && format.size() >= 40;
        if (header_.is_extensible) {
            valid_bits = number(format, 18, 2);
            const auto mask = static_cast<std::uint32_t>(number(format, 20, 4));
            info.layout = layout_from_mask(mask, info.channels);
            code = number(format, 24, 4);
            info.ambisonic = format.substr(28, 12) == wav::ambisonic_guid;
        }
        const std::int64_t bits = number(format, 14, 2);
        const std::optional<SampleFormat> plain = plain_format(code, (bits + 7) / 8);
        header_.code = static_cast<int>(code & 0xFFFF);
        if (!plain && (code == wav::integer_code || code == wav::float_code)) {
            fail("holds " + std::to_string(bits) + "-bit " +
                 (code == wav::float_code ? "floating-point" : "integer") +
                 " samples, which cannot be read");
        }
        if (!plain) return;
        header_.is_plain = true;
        info.format = *plain;
        take_frame_size(bits, number(format, 12, 2), number(format, 8, 4));
        if (info.format == SampleFormat::pcm32 && valid_bits == 24) {
            info.format = SampleFormat::pcm24;
            header_.is_padded_24 = true;
        }
    }

    /// The header gives the size of a frame in three ways, which do not always agree.
    void take_frame_size(std::int64_t bits, std::int64_t block_align, std::int64_t byte_rate) {
        const AudioInfo& info = header_.info;
        const std::int64_t packed = (bits + 7) / 8 * info.channels;
        header_.frame_bytes = packed;
        if (block_align == packed) return;
        if (block_align < packed || block_align % info.channels != 0 ||
            byte_rate == packed * info.rate) {
            header_.warnings.push_back("its header is inconsistent: frames are read as " +
                                       counted(packed, "byte") + ", not " +
                                       std::to_string(block_align));
        } else if (bits == 24 && block_align / info.channels == 4) {
            header_.frame_bytes = block_align;
            header_.is_padded_24 = true;
        } else {
            fail("stores " + std::to_string(bits) + "-bit samples in " +
                 counted(block_align / info.channels, "byte") + " each, and does not say where");
        }
    }

    std::optional<std::int64_t> data_bytes(std::int64_t claimed) {
        const std::int64_t start = header_.data_offset;
        if (header_.is_wave64) {
            if (claimed == 0 && header_.riff_end == file_.size()) return 0;
            if (claimed == 0 || claimed >= max_number / 2) return std::nullopt;
            // FFmpeg counts the padding in.
            return header_.is_plain ? claimed - claimed % header_.frame_bytes : claimed;
        }
        if (claimed == wav::open_size) {
            if (long_data_bytes_ == 0 || long_data_bytes_ == max_number) return std::nullopt;
            return long_data_bytes_;
        }
        if (claimed == 0) {
            // Only in a file that is really empty does another chunk follow.
            if (starts_chunk(file_.peek(start, 8), header_.riff_end - start, header_.order))
                return 0;
            return std::nullopt;
        }
        const bool chunks_follow =
            header_.riff_end > start + claimed + 8 && header_.riff_end < wav::open_size;
        if (is_usual_placeholder(claimed) && !chunks_follow) return std::nullopt;
        // Writers that know no RF64 let the size wrap round at 4 GB.
        const std::int64_t excess = file_.size().value_or(0) - header_.riff_end;
        return excess > 0 && excess % (1LL << 32) == 0 ? claimed + excess : claimed;
    }

    static constexpr std::int64_t max_number = 1LL << 50;

    InputFile& file_;
    WavHeader& header_;
    std::int64_t head_bytes_;  // Of a chunk.
    std::int64_t long_data_bytes_ = 0;
};

}  // namespace

std::optional<WavHeader> parse_wav_start(InputFile& file) {
    const std::string riff = file.peek(0, 12);
    const std::string type = riff.substr(0, 4);
    const bool is_riff = type == "RIFF" || type == "RIFX" || type == "RF64" || type == "BW64";
    WavHeader header{.is_wave64 = riff.starts_with("riff\x2E\x91")};
    if (!header.is_wave64 && (!is_riff || (riff.size() == 12 && !riff.ends_with("WAVE"))))
        return std::nullopt;
    Parser{file, header}.read_start();
    return header;
}

void parse_wav_end(InputFile& file, WavHeader& header) {
    Parser{file, header}.read_end();
}

InputFile with_true_size(InputFile& file, const WavHeader& header) {
    // libsndfile also refuses a file that has a second header.
    if (!header.has_wrong_size && header.joined_bytes == 0) return file.again();
    const std::int64_t data_bytes = header.data_bytes.value_or(0);
    InputFile copy = file.slice(0, header.data_offset + data_bytes).scratch_copy();
    const auto store = [&](std::int64_t offset, std::int64_t size) {
        const auto encode = header.order == std::endian::big ? big_endian : little_endian;
        copy.seekable().write_at(offset, encode(std::min(size, wav::open_size), 4),
                                 scratch_name(file.name()));
    };
    store(4, header.data_offset + data_bytes - 8);
    store(header.data_offset - 4, data_bytes);
    return copy;
}

}  // namespace sincline::host
