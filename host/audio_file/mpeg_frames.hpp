// Finds the frames of MPEG audio. The type has no container: files are cut, joined and tagged
// anywhere, so only a walk through the frames shows what one holds.
#pragma once

#include "host/io/file_window.hpp"

#include <sincline/audio_view.hpp>

namespace sincline::host {

struct MpegHeader {
    int layer = 0;
    int rate = 0;
    int channels = 0;
    int frames = 0;  ///< Of audio.
    int bytes = 0;   ///< 0 at a free bit rate.

    /// Of a frame's first four bytes.
    [[nodiscard]] static std::optional<MpegHeader> of(std::string_view bytes);
};

struct MpegFrame {
    MpegHeader header{};
    std::int64_t offset = 0;
    std::string_view bytes{};     ///< They last until the next call.
    std::int64_t junk_bytes = 0;  ///< Before it, and neither frames nor tags.
};

class MpegFrames {
public:
    /// `file` must outlive this. With `is_in_step`, a frame is known to start at `begin`.
    MpegFrames(InputFile& file, std::int64_t begin, std::int64_t end, bool is_in_step)
        : window_{file, end}, position_{begin}, end_{end}, is_in_step_{is_in_step} {}

    [[nodiscard]] std::optional<MpegFrame> next();

    /// Once next() has ended: whether the last frame was cut off.
    [[nodiscard]] bool is_truncated() const noexcept { return is_truncated_; }

    /// How many of the bytes that the last next() passed over were neither tags nor zeros.
    [[nodiscard]] std::int64_t lost_bytes() const noexcept { return lost_bytes_; }

private:
    [[nodiscard]] bool is_followed(const MpegHeader& first);

    FileWindow window_;
    std::int64_t position_;
    std::int64_t end_;
    bool is_in_step_;
    bool is_truncated_ = false;
    std::int64_t lost_bytes_ = 0;
};

/// What a first frame that holds no audio says of those after it.
struct MpegSummary {
    std::optional<Frames> frames{};  ///< With delay and padding.
    Frames delay = 0;                ///< The encoder's and the decoder's.
    Frames padding = 0;

    [[nodiscard]] static std::optional<MpegSummary> of(const MpegFrame& frame);
};

}  // namespace sincline::host
