// Decodes a file's streams one after another, and notes where they are damaged.
#pragma once

#include "host/audio_file/ffmpeg/batch_decoder.hpp"
#include "host/audio_file/ffmpeg/gap_finder.hpp"

#include <deque>

namespace sincline::host {

/// Calls can throw FileError.
class Decoder {
public:
    Decoder(InputFile file, const char* demuxer, int threads, double start_seconds);

    /// The file's format, length and tags. Call it before take().
    [[nodiscard]] AudioInfo describe();

    /// The rate, channels and layout of the audio that comes next. Nothing at the end.
    [[nodiscard]] std::optional<AudioInfo> next_format();

    /// Interleaved frames, or 0 if the next have another rate or channels than `format`.
    [[nodiscard]] Frames take(const AudioInfo& format, std::span<double> samples);

    /// What could not be read, as causes for warnings. Complete at the end.
    [[nodiscard]] std::vector<std::string> take_losses();

    [[nodiscard]] bool has_ended() { return !fill(); }

private:
    /// Some of a decoded frame.
    struct Piece {
        FfmpegPtr<AVFrame> frame;
        Frames first = 0;
        Frames last = 0;
        bool is_silent = false;  ///< The frame only gives the format.
    };

    void open_stream();
    [[nodiscard]] FfmpegPtr<AVCodecContext> open_codec() const;
    void end_stream();
    bool fill();
    bool decode_frame();
    bool decode_ahead();
    void feed_codec();
    void receive(FfmpegPtr<AVFrame> frame);
    void accept(TimedFrame timed);
    void fill_gap(const AVFrame& next, double seconds);
    void note_fault(const std::string& cause);
    void note_damage(double seconds, const std::string& cause);

    InputFile file_;
    Streams streams_;
    int threads_;
    std::size_t next_stream_ = 0;
    FfmpegPtr<AVPacket> packet_;
    FfmpegPtr<AVFrame> spare_;
    std::deque<Piece> ready_;
    double seconds_;  // The time in the output that has been reached.

    // Of the stream in hand.
    std::unique_ptr<Demuxer> demuxer_;
    FfmpegPtr<AVCodecContext> codec_;
    std::optional<BatchDecoder>
        batches_;                // In place of the codec, where threads can share the work.
    std::deque<Piece> padding_;  // Past the stated end. If there is much, that was wrong.
    std::optional<Frames> limit_;
    Frames frames_ = 0;  // With the delay.
    GapFinder gaps_;
    int errors_in_a_row_ = 0;
    bool is_draining_ = false;
    std::optional<std::string> fault_;  // With no audio after it so far.

    std::vector<std::string> losses_;
    std::int64_t damaged_places_ = 0;
    double last_damage_ = -1;
};

}  // namespace sincline::host
