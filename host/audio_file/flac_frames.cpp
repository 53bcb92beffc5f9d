#include "host/audio_file/flac_frames.hpp"

#include "host/audio_file/audio_end.hpp"
#include "host/audio_file/bytes.hpp"

#include <array>
#include <cstring>
#include <utility>

namespace sincline::host {
namespace {

constexpr std::size_t most_header_bytes = 16;

/// The step of a CRC of `Word`'s width.
template <class Word, unsigned Polynomial>
Word crc_after(Word crc, char byte) {
    constexpr int top = 8 * sizeof(Word) - 8;
    static constexpr auto table = [] {
        std::array<Word, 256> steps{};
        for (unsigned index = 0; index < steps.size(); ++index) {
            unsigned value = index << top;
            for (int bit = 0; bit < 8; ++bit)
                value = value << 1 ^ ((value >> (top + 7) & 1) * Polynomial);
            steps[index] = static_cast<Word>(value);
        }
        return steps;
    }();
    return static_cast<Word>(crc << 8 ^ table[(crc >> top ^ byte) & 0xFF]);
}

constexpr auto header_crc = crc_after<std::uint8_t, 0x07>;
constexpr auto frame_crc = crc_after<std::uint16_t, 0x8005>;

/// Whether a frame's CRC comes to zero. Its polynomial divides x^(64 * 16) + x^(64 * 15) +
/// x^(64 * 2) + 1, the 64th power of itself, so whole words fold into later ones with no table.
bool checksum_holds(std::string_view bytes) {
    constexpr std::size_t degree = 16, word_bytes = 8;
    // Zeros in front do not count.
    const std::size_t count = std::max((bytes.size() + word_bytes - 1) / word_bytes, degree);
    std::vector<std::uint64_t> words(degree + count);
    std::memcpy(reinterpret_cast<char*>(words.data() + degree + count) - bytes.size(), bytes.data(),
                bytes.size());
    std::uint64_t last = 0;
    for (std::size_t i = degree; i < count; ++i) {
        last = words[i] ^= last ^ words[i - 14] ^ words[i - 16];
    }
    std::array<std::uint64_t, degree> rest{};
    for (std::size_t i = 0; i < degree; ++i) {
        rest[i] = words[count + i] ^ words[count + i - 16] ^ (i < 14 ? words[count + i - 14] : 0);
    }
    rest[0] ^= last;
    std::uint16_t crc = 0;
    for (const char byte : std::bit_cast<std::array<char, sizeof rest>>(rest))
        crc = frame_crc(crc, byte);
    return crc == 0;
}

}  // namespace

FlacFrames::FlacFrames(InputFile& file, std::int64_t end)
    : window_{file, end}, offset_{end_of_id3(file) + 4} {
    const std::string_view info = window_.look(offset_ + 4, 14);
    const std::uint64_t bits = load(info, 12, 2, std::endian::big);
    sample_bytes_ = ((bits >> 9 & 7) + 1) * ((bits >> 4 & 31) / 8 + 1);
    for (bool is_last = false; !is_last && offset_ < end;) {
        const std::uint64_t block = load(window_.look(offset_, 4), 0, 4, std::endian::big);
        if (block >> 24 == 0xFF) break;
        is_last = block >> 31 != 0;
        offset_ += 4 + static_cast<std::int64_t>(block & 0xFF'FFFF);
    }
    // The header's size of a block is not always that of the frames.
    if (const std::optional<FlacFrame> first = find_header()) block_frames_ = first->frames;
}

std::optional<FlacFrame> FlacFrames::header_of(std::string_view bytes) const {
    const std::uint64_t word = load(bytes, 0, 4, std::endian::big);
    const std::uint64_t size_code = word >> 12 & 15, rate_code = word >> 8 & 15;
    if (word >> 17 != 0x7FFC || size_code == 0 || rate_code == 15 || (word >> 4 & 15) > 10 ||
        (word & 1) != 0) {
        return std::nullopt;
    }
    // The number is coded as in UTF-8.
    const auto lead = static_cast<std::uint8_t>(load(bytes, 4, 1));
    const int ones = std::countl_one(lead);
    if (ones == 1 || ones == 8) return std::nullopt;
    std::uint64_t number = lead & 0x7FU >> ones;
    std::size_t at = 5;
    for (int more = 1; more < ones; ++more) number = number << 6 | (load(bytes, at++, 1) & 63);

    std::uint64_t frames = size_code == 1   ? 192
                           : size_code <= 5 ? 144U << size_code
                                            : 1U << size_code;
    if (size_code == 6 || size_code == 7) {
        frames = load(bytes, at, size_code - 5, std::endian::big) + 1;
        at += size_code - 5;
    }
    at += rate_code == 12 ? 1 : rate_code > 12 ? 2 : 0;
    if (at >= bytes.size()) return std::nullopt;
    std::uint8_t crc = 0;
    for (const char byte : bytes.substr(0, at + 1)) crc = header_crc(crc, byte);
    if (crc != 0) return std::nullopt;
    const bool counts_samples = (word >> 16 & 1) != 0;
    return FlacFrame{.position = static_cast<Frames>(number) * (counts_samples ? 1 : block_frames_),
                     .frames = static_cast<Frames>(frames)};
}

/// A poor encoder may take more than the plain samples would.
std::size_t FlacFrames::most_bytes(Frames frames) const {
    return 4 * static_cast<std::size_t>(frames) * sample_bytes_ + 4096;
}

std::optional<FlacFrame> FlacFrames::find_header() {
    for (;; ++offset_) {
        const std::string_view bytes = window_.look(offset_, most_header_bytes);
        if (bytes.empty()) return std::nullopt;
        if (bytes[0] != '\xFF') continue;
        if (std::optional<FlacFrame> frame = header_of(bytes)) return frame;
    }
}

std::optional<FlacFrame> FlacFrames::next(bool is_skimming) {
    std::optional<FlacFrame> frame = find_header();
    if (!frame) return std::nullopt;
    frame->offset = offset_;
    const std::string_view bytes = window_.look(offset_, most_bytes(frame->frames));
    // Samples can look like a header, but hardly like the very next one.
    constexpr std::size_t none = std::string_view::npos;
    std::size_t due = none, exact = none, first = none;
    for (std::size_t at = bytes.find('\xFF', 2); at != none; at = bytes.find('\xFF', at + 1)) {
        if ((load(bytes, at + 1, 1) & 0xFE) != 0xF8) continue;
        std::optional<FlacFrame> after = header_of(bytes.substr(at));
        if (!after) continue;
        first = std::min(first, at);
        // Early encoders count samples without saying so.
        if (frame->position == 0 && at == first &&
            after->position == frame->frames * block_frames_) {
            after->position /= std::exchange(block_frames_, 1);
        }
        const bool is_due = after->position == frame->position + frame->frames;
        if (is_due) due = std::min(due, at);
        const bool is_believed = is_skimming && is_due && at == first;
        if (!is_believed && ((!is_due && exact != none) || !checksum_holds(bytes.substr(0, at))))
            continue;
        exact = at;
        frame->is_followed = is_due;
        if (is_due) break;
    }
    if (exact == none && checksum_holds(bytes)) exact = bytes.size();
    frame->is_exact = exact != none;
    // Where the end is unknown, the decoder gets all that the frame could hold.
    frame->bytes = bytes.substr(0, frame->is_exact ? exact : due);
    offset_ += static_cast<std::int64_t>(std::min(frame->is_exact ? exact : first, bytes.size()));
    return frame;
}

std::vector<std::int64_t> FlacFrames::possible_ends(const FlacFrame& frame) {
    std::vector<std::int64_t> ends;
    std::size_t run = 0;
    std::uint16_t crc = 0;
    std::int64_t offset = frame.offset;
    for (const char byte : window_.look(offset, most_bytes(frame.frames))) {
        const bool was_zero = crc == 0;
        crc = frame_crc(crc, byte);
        ++offset;
        // Zeros leave it so, and may be the checksum's own bytes.
        if (crc == 0 && !was_zero) run = ends.size();
        if (crc == 0 && ends.size() - run < 3)
            ends.insert(ends.begin() + static_cast<std::ptrdiff_t>(run), offset);
    }
    return ends;
}

}  // namespace sincline::host
