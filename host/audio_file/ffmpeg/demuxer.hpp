// Gives the packets of one audio stream, and what its container knows of them.
#pragma once

#include "host/audio_file/audio_info.hpp"
#include "host/audio_file/ffmpeg/library.hpp"
#include "host/io/input_file.hpp"

#include <functional>

namespace sincline::host {

/// What the times of packets are good for.
enum class Stamps : std::uint8_t {
    none,
    counted,  ///< They show only how much a fault has cost.
    rough,    ///< They show a long gap.
    packets,  ///< They show a lost packet.
    exact,    ///< They count frames.
};

/// Frames are at the decoder's own rate.
struct StreamFacts {
    Frames delay = 0;  ///< To drop at the start, beyond what FFmpeg drops.
    /// What comes after the delay. Fewer mean that audio is lost, and a few more are padding.
    std::optional<Frames> frames{};
    std::optional<Frames> most_frames{};  ///< Likewise, but fewer are no fault.
    double seconds = 0;                   ///< Roughly, or 0.
    Stamps stamps = Stamps::none;
    bool is_truncated = false;
    std::optional<Frames> gap_at{};  ///< Where pages are missing.
    int other_tracks = 0;
    /// An error that was met on opening. It may be of any part of the file, or of none of its
    /// audio.
    std::optional<std::string> early_fault{};
};

class Demuxer {
public:
    Demuxer() = default;
    virtual ~Demuxer() = default;
    Demuxer(const Demuxer&) = delete;
    Demuxer& operator=(const Demuxer&) = delete;

    /// Sets up a decoder that has not been opened yet.
    virtual void configure(AVCodecContext& codec) const = 0;

    /// False at the end. `fault` is set to the cause of any damage on the way. Throws FileError.
    [[nodiscard]] virtual bool read(AVPacket& packet, std::optional<std::string>& fault) = 0;

    /// Adds the tags, the cover and the bit rate.
    virtual void describe(AudioInfo& /*info*/) const {}

    StreamFacts facts;
};

/// Streams that follow one another in a file.
struct Streams {
    std::size_t count = 1;
    std::function<std::unique_ptr<Demuxer>(std::size_t index)> open{};
    /// What is known without decoding. A rate or channels of 0 are as the first stream's.
    AudioInfo whole{};
};

// In each, `file` must outlive the result. They throw FileError.

/// Of a file that libavformat's demuxer of that name reads.
[[nodiscard]] Streams container_streams(InputFile& file, const char* demuxer);

[[nodiscard]] Streams ogg_streams(InputFile& file);

/// Of MP3, MP2 or MP1.
[[nodiscard]] Streams mpeg_streams(InputFile& file);

}  // namespace sincline::host
