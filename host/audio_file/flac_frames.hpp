// Finds the frames of a FLAC file, which give no size. FFmpeg's parser takes several times as long,
// and can drop a frame without a word.
#pragma once

#include "host/io/file_window.hpp"

#include <sincline/audio_view.hpp>

#include <vector>

namespace sincline::host {

struct FlacFrame {
    std::int64_t offset = 0;
    std::string_view bytes{};  ///< They last until the next call.
    Frames position = 0;       ///< Of its audio.
    Frames frames = 0;
    /// Its checksum holds. Otherwise it is damaged, or has other bytes after it.
    bool is_exact = false;
    bool is_followed = false;  ///< At once, by the frame that is due next.
};

class FlacFrames {
public:
    /// `file` must outlive this.
    FlacFrames(InputFile& file, std::int64_t end);

    /// Passes over what is not a frame. With `is_skimming`, a frame that is followed counts as
    /// exact.
    [[nodiscard]] std::optional<FlacFrame> next(bool is_skimming = false);

    /// The offsets at which `frame` may end, going by its checksum, the likeliest first.
    [[nodiscard]] std::vector<std::int64_t> possible_ends(const FlacFrame& frame);

private:
    [[nodiscard]] std::optional<FlacFrame> header_of(std::string_view bytes) const;
    [[nodiscard]] std::size_t most_bytes(Frames frames) const;
    [[nodiscard]] std::optional<FlacFrame> find_header();

    FileWindow window_;
    std::int64_t offset_ = 0;
    Frames block_frames_ = 0;
    std::size_t sample_bytes_ = 0;  // Of all channels.
};

}  // namespace sincline::host
