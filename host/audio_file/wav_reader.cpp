#include "host/audio_file/wav_reader.hpp"

#include "host/audio_file/audio_end.hpp"
#include "host/audio_file/bytes.hpp"
#include "host/audio_file/pcm.hpp"
#include "host/io/file_error.hpp"

#include <algorithm>
#include <limits>

namespace sincline::host {
namespace {

/// How a 24-bit sample lies in four bytes.
enum class Padding : std::uint8_t {
    none,          ///< Or in the low byte, which reads correctly as 32 bits.
    high_byte,     ///< As arecord writes it.
    really_float,  ///< Cool Edit gives floating point this header.
};

/// Whether the top byte is zero or repeats the sign.
bool is_high_padded(std::uint32_t word) {
    return word >> 24 == 0 || word >> 23 == 0x1FF;
}

/// Writers disagree and the header cannot tell, so the first samples that are not silent decide.
Padding find_padding(InputFile& file, const WavHeader& header) {
    const std::int64_t window = file.size() ? 1 << 20 : 1 << 16;
    const std::int64_t limit =
        std::min(header.data_bytes.value_or(1LL << 60), file.size().value_or(window));
    for (std::int64_t done = 0; done < limit; done += window) {
        const std::string bytes = file.peek(
            header.data_offset + done, static_cast<std::size_t>(std::min(window, limit - done)));
        std::uint32_t any_bits = 0;
        bool high_padded = true;
        bool like_float = true;
        for (std::size_t i = 0; i + 4 <= bytes.size(); i += 4) {
            const auto word = static_cast<std::uint32_t>(load(bytes, i, 4, header.order));
            const std::uint32_t exponent = word >> 23 & 0xFF;
            any_bits |= word;
            high_padded &= is_high_padded(word);
            like_float &= word << 1 == 0 || (exponent > 64 && exponent < 130);
        }
        if (any_bits == 0) continue;
        const bool low_padded = (any_bits & 0xFF) == 0;
        // The extensible header prescribes the low byte, so it takes clear signs to overrule it.
        if (header.is_extensible) {
            return !low_padded && any_bits >> 23 == 1 ? Padding::high_byte : Padding::none;
        }
        if (high_padded) return Padding::high_byte;
        return like_float && !low_padded ? Padding::really_float : Padding::none;
    }
    return header.is_extensible ? Padding::none : Padding::high_byte;
}

class WavReader final : public AudioReader {
public:
    WavReader(InputFile file, const WavHeader& header, Padding padding, SplitRest split_rest)
        : AudioReader{file.name(), header.info},
          file_{std::move(file)},
          split_rest_{std::move(split_rest)},
          stored_{header.is_padded_24 ? SampleFormat::pcm32 : header.info.format},
          padding_{padding},
          is_signed_8_{header.is_signed_8},
          is_streaming_{!file_.size()},
          awaits_trailer_{is_streaming_ && !header.data_bytes && header.data_offset > 0},
          order_{header.order},
          frame_bytes_{static_cast<std::size_t>(header.frame_bytes)},
          data_bytes_{header.data_bytes},
          unread_bytes_{data_bytes_.value_or(std::numeric_limits<std::int64_t>::max())} {
        file_.start_at(header.data_offset);
        add_warnings_of(header);
    }

    [[nodiscard]] bool is_streaming() const noexcept override { return is_streaming_; }
    [[nodiscard]] bool has_sure_length() const noexcept override { return !is_streaming(); }

private:
    Frames decode(std::span<double> samples) override {
        const auto channels = static_cast<std::size_t>(info().channels);
        const std::size_t room = std::min(samples.size() / channels * frame_bytes_, buffer_.size());
        while (held_ < frame_bytes_ && unread_bytes_ > 0) {
            const auto wanted = std::min(room - held_, static_cast<std::size_t>(unread_bytes_));
            const std::size_t count = file_.read(std::span{buffer_}.subspan(held_, wanted));
            if (count == 0) break;
            held_ += count;
            unread_bytes_ -= static_cast<std::int64_t>(count);
            if (awaits_trailer_) keep_trailer_back(held_ - count);
        }
        const std::size_t frames = held_ / frame_bytes_;
        if (frames == 0) {
            if (goes_on_in_pipe()) return decode(samples);
            check_ending();
            return 0;
        }
        const std::span bytes{buffer_.data(), frames * frame_bytes_};
        if (order_ == std::endian::big) swap_bytes(bytes);
        if (padding_ == Padding::high_byte) move_padding_down(bytes);
        if (is_signed_8_) {
            for (char& byte : bytes) byte = static_cast<char>(byte ^ 0x80);
        }
        decode_pcm(stored_, bytes.data(), samples.first(frames * channels));
        held_ -= bytes.size();
        std::copy_n(buffer_.begin() + std::ssize(bytes), held_, buffer_.begin());
        return static_cast<Frames>(frames);
    }

    /// Gives back to the pipe what may be a chunk among the bytes from `fresh` on. It is judged
    /// once the audio before it has gone out, since that may mean waiting for more.
    void keep_trailer_back(std::size_t fresh) {
        const std::string_view bytes{buffer_.data(), held_};
        std::size_t at = find_usual_chunk(bytes, fresh);
        // It follows a whole frame, or the byte that pads an odd size.
        while (at < held_ && at % frame_bytes_ > frame_bytes_ % 2)
            at = find_usual_chunk(bytes, at + 1);
        if (at == fresh) {
            file_.put_back(bytes.substr(fresh));
            held_ = fresh;
            if (is_at_trailer()) {
                unread_bytes_ = 0;
                return;
            }
            held_ += file_.read(std::span{buffer_}.subspan(fresh, 1));
        } else if (at < held_) {
            file_.put_back(bytes.substr(at));
            held_ = at;
        }
    }

    /// Looks no further than whole chunks go, so that live audio is not held up.
    bool is_at_trailer() {
        constexpr std::int64_t most_bytes = 4 << 20;
        for (std::size_t count = 1; count <= 4; ++count) {
            const std::string start = file_.peek(0, count);
            if (start.size() < count || find_usual_chunk(start, 0) != 0) return false;
        }
        for (std::int64_t end = 0; end < most_bytes;) {
            const std::string head = file_.peek(end, 10);
            if (head.size() < 8) return is_trailer(file_, 0, end + std::ssize(head), order_);
            if (head[0] == 0 && is_chunk_head(head.substr(1))) {
                ++end;
            } else if (const std::int64_t tag = id3_bytes(head)) {
                end += tag;
            } else if (is_chunk_head(head)) {
                end += 8 + static_cast<std::int64_t>(load(head, 4, 4, order_));
            } else {
                break;
            }
        }
        return false;
    }

    void swap_bytes(std::span<char> bytes) const {
        const auto size = static_cast<std::size_t>(traits(stored_).stored_bytes);
        for (std::size_t i = 0; i < bytes.size(); i += size) {
            std::ranges::reverse(bytes.subspan(i, size));
        }
    }

    void move_padding_down(std::span<char> bytes) const {
        for (std::size_t i = 0; i < bytes.size(); i += 4) {
            const std::span word = bytes.subspan(i, 4);
            if (!is_high_padded(static_cast<std::uint32_t>(load({word.data(), 4}, 0, 4)))) {
                throw FileError{name(), "stores 24-bit samples in 4 bytes, at no fixed place"};
            }
            std::ranges::rotate(word, word.end() - 1);
            word[0] = 0;
        }
    }

    void check_ending() {
        // One stray byte is the padding after a chunk of odd size.
        if ((data_bytes_ && unread_bytes_ > 0) || held_ > 1) {
            warn_of_truncation();
        }
    }

    /// Only now can a pipe show that its header was stale. Reading it to the end also spares its
    /// writer from SIGPIPE.
    bool goes_on_in_pipe() {
        if (file_.size() || !data_bytes_ || unread_bytes_ > 0) return false;
        file_ = file_.rest();
        if (split_rest_ && file_.size() > 0) file_ = split_rest_(std::move(file_));
        unread_bytes_ = real_audio_end(file_, 0, order_);
        if (unread_bytes_ > 0) add_warning(stale_header_warning);
        return unread_bytes_ > 0;
    }

    InputFile file_;
    SplitRest split_rest_;
    SampleFormat stored_;
    Padding padding_;
    bool is_signed_8_;
    bool is_streaming_;
    bool awaits_trailer_;  // Only its look tells a chunk from more audio.
    std::endian order_;
    std::size_t frame_bytes_;
    std::optional<std::int64_t> data_bytes_;
    std::int64_t unread_bytes_;
    std::vector<char> buffer_ = std::vector<char>(1 << 17);
    std::size_t held_ = 0;  // Bytes in the buffer. Between calls, less than a frame.
};

}  // namespace

std::unique_ptr<AudioReader> open_wav_reader(InputFile file, WavHeader header,
                                             SplitRest split_rest) {
    const Padding padding = header.is_padded_24 ? find_padding(file, header) : Padding::none;
    if (padding == Padding::really_float) {
        header.is_padded_24 = false;
        header.info.format = SampleFormat::float32;
    }
    if (const auto size = file.size()) {
        // Stop at today's end, in case the file is still being written.
        const std::int64_t present = *size - header.data_offset;
        header.data_bytes = header.data_bytes.value_or(present);
        header.info.frames = std::min(*header.data_bytes, present) / header.frame_bytes;
    } else if (header.data_bytes) {
        header.info.frames = *header.data_bytes / header.frame_bytes;
    }
    return std::make_unique<WavReader>(std::move(file), header, padding, std::move(split_rest));
}

}  // namespace sincline::host
