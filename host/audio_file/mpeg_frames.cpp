#include "host/audio_file/mpeg_frames.hpp"

#include "host/audio_file/audio_end.hpp"
#include "host/audio_file/bytes.hpp"

#include <algorithm>

namespace sincline::host {

std::optional<MpegHeader> MpegHeader::of(std::string_view bytes) {
    constexpr int kilobits[5][15]{
        {0, 32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448},
        {0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384},
        {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},
        {0, 32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256},
        {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}};
    constexpr int rates[]{44'100, 48'000, 32'000};
    const std::uint64_t word = load(bytes, 0, 4, std::endian::big);
    const auto field = [word](int shift, unsigned mask) {
        return static_cast<int>(word >> shift & mask);
    };
    const int version = field(19, 3), layer = 4 - field(17, 3);
    const int speed = field(12, 15), rate = field(10, 3), padding = field(9, 1);
    if (word >> 21 != 0x7FF || version == 1 || layer == 4 || speed == 15 || rate == 3) return {};

    const bool is_first_version = version == 3;
    MpegHeader header{.layer = layer,
                      .rate = rates[rate] >> (is_first_version ? 0
                                              : version == 2   ? 1
                                                               : 2),
                      .channels = field(6, 3) == 3 ? 1 : 2,
                      .frames = layer == 1                        ? 384
                                : layer == 3 && !is_first_version ? 576
                                                                  : 1152};
    const int bits = 1000 * kilobits[is_first_version ? layer - 1 : layer == 1 ? 3 : 4][speed];
    const int slot = layer == 1 ? 4 : 1;
    if (bits > 0) header.bytes = (header.frames / 8 / slot * bits / header.rate + padding) * slot;
    return header;
}

/// Any bytes may look like one header, but hardly like several in a row.
bool MpegFrames::is_followed(const MpegHeader& first) {
    std::int64_t offset = position_ + first.bytes;
    for (int count = 0; count < 3; ++count) {
        if (offset == end_ || (offset > end_ && count > 1) ||
            tag_bytes(window_.look(offset, tag_head_bytes)) > 0)
            return true;
        const std::optional<MpegHeader> next = MpegHeader::of(window_.look(offset, 4));
        if (!next || next->bytes == 0 || next->layer != first.layer || next->rate != first.rate) {
            return false;
        }
        offset += next->bytes;
    }
    return true;
}

std::optional<MpegFrame> MpegFrames::next() {
    std::int64_t junk_bytes = 0;
    lost_bytes_ = 0;
    while (position_ < end_) {
        const std::string_view start = window_.look(position_, 4);
        if (start.empty()) break;  // The file has shrunk.
        const char first = start[0];
        const std::optional<MpegHeader> header = MpegHeader::of(start);
        if (header && header->bytes > 0 && (is_in_step_ || is_followed(*header))) {
            const std::string_view bytes =
                window_.look(position_, static_cast<std::size_t>(header->bytes));
            is_truncated_ = std::ssize(bytes) < header->bytes;
            if (is_truncated_) break;
            is_in_step_ = true;
            return MpegFrame{*header, std::exchange(position_, position_ + header->bytes), bytes,
                             junk_bytes};
        }
        // Amid junk, three letters are too few to tell a tag.
        const bool may_be_tag = first == 'I' || first == 'A' || (first == 'T' && junk_bytes == 0);
        const std::int64_t tag =
            may_be_tag ? tag_bytes(window_.look(position_, tag_head_bytes)) : 0;
        is_in_step_ = false;
        if (tag > 0 && position_ + tag <= end_) {
            position_ += tag;
        } else {
            ++position_;
            ++junk_bytes;
            if (first != 0) ++lost_bytes_;
        }
    }
    return std::nullopt;
}

std::optional<MpegSummary> MpegSummary::of(const MpegFrame& frame) {
    const MpegHeader& header = frame.header;
    if (header.layer != 3) return std::nullopt;
    const auto number = [&](std::size_t offset, std::size_t size) {
        return static_cast<Frames>(load(frame.bytes, offset, size, std::endian::big));
    };
    const auto has = [&](std::size_t offset, std::string_view word) {
        return frame.bytes.substr(std::min(offset, frame.bytes.size())).starts_with(word);
    };
    if (has(36, "VBRI")) return MpegSummary{};
    const bool is_mono = header.channels == 1;
    std::size_t at = header.frames == 1152 ? (is_mono ? 21 : 36) : (is_mono ? 13 : 21);
    if (!has(at, "Xing") && !has(at, "Info")) return std::nullopt;

    MpegSummary summary;
    const Frames flags = number(at + 4, 4);
    if ((flags & 1) != 0 && number(at + 8, 4) > 0)
        summary.frames = number(at + 8, 4) * header.frames;
    at += 8U + (flags & 1 ? 4 : 0) + (flags & 2 ? 4 : 0) + (flags & 4 ? 100 : 0) +
          (flags & 8 ? 4 : 0);
    if (number(at, 1) != 0) {  // The encoder's name, which starts LAME's extension.
        constexpr Frames decoder_delay = 529;
        const Frames gaps = number(at + 21, 3);
        summary.delay = (gaps >> 12) + decoder_delay;
        summary.padding = std::max<Frames>((gaps & 0xFFF) - decoder_delay, 0);
    }
    return summary;
}

}  // namespace sincline::host
