// FFmpeg's libraries, which take longer to load than a short WAV file takes to convert. So they
// are loaded at first use, and called through this table.
#pragma once

#include "host/io/descriptor.hpp"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include <exception>
#include <memory>
#include <optional>

namespace sincline::host {

// clang-format off
#define SINCLINE_FFMPEG_CALLS(X) \
    X(av_channel_layout_from_mask) X(av_dict_free) X(av_dict_get) \
    X(av_dict_set_int) X(av_find_input_format) X(av_frame_alloc) X(av_frame_clone) X(av_frame_free) \
    X(av_frame_get_buffer) X(av_free) \
    X(av_log_set_callback) X(av_malloc) X(av_new_packet) \
    X(av_packet_alloc) X(av_packet_free) X(av_packet_free_side_data) \
    X(av_packet_rescale_ts) X(av_packet_unref) \
    X(av_read_frame) X(av_strerror) X(av_write_frame) X(av_write_trailer) \
    X(avcodec_alloc_context3) X(avcodec_descriptor_get) X(avcodec_find_decoder) \
    X(avcodec_find_decoder_by_name) X(avcodec_find_encoder) X(avcodec_free_context) \
    X(avcodec_get_name) X(avcodec_open2) X(avcodec_parameters_from_context) \
    X(avcodec_parameters_to_context) X(avcodec_receive_frame) X(avcodec_receive_packet) \
    X(avcodec_send_frame) X(avcodec_send_packet) X(avformat_alloc_context) \
    X(avformat_alloc_output_context2) X(avformat_close_input) X(avformat_find_stream_info) \
    X(avformat_index_get_entries_count) X(avformat_index_get_entry) \
    X(avformat_free_context) X(avformat_new_stream) X(avformat_open_input) \
    X(avformat_write_header) X(avio_alloc_context) X(avio_context_free)
// clang-format on

struct Ffmpeg {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name.
#define SINCLINE_DECLARE(call) decltype(&::call) call = nullptr;
    SINCLINE_FFMPEG_CALLS(SINCLINE_DECLARE)
#undef SINCLINE_DECLARE
};

/// Call it before av(). Throws FileError for the file `name` if FFmpeg is not installed.
void load_ffmpeg(const std::string& name);

[[nodiscard]] const Ffmpeg& av() noexcept;

[[nodiscard]] std::string ffmpeg_error(int code);

/// The first error that FFmpeg has logged on this thread since the last call. Its demuxers get
/// past much damage with no other sign.
std::optional<std::string> take_logged_error();

struct FfmpegFree {
    void operator()(AVCodecContext* codec) const noexcept { av().avcodec_free_context(&codec); }
    void operator()(AVFrame* frame) const noexcept { av().av_frame_free(&frame); }
    void operator()(AVPacket* packet) const noexcept { av().av_packet_free(&packet); }
    void operator()(AVIOContext* io) const noexcept;
    void operator()(AVFormatContext* format) const noexcept;
};

template <class Object>
using FfmpegPtr = std::unique_ptr<Object, FfmpegFree>;

/// Of what FFmpeg has just allocated. Throws std::bad_alloc.
template <class Object>
[[nodiscard]] FfmpegPtr<Object> owned(Object* object) {
    if (!object) throw std::bad_alloc{};
    return FfmpegPtr<Object>{object};
}

/// As avcodec_send_packet(). A FLAC packet that is marked as trusted has had its checksum tested.
[[nodiscard]] int send_packet(AVCodecContext& codec, const AVPacket* packet);

/// Throws std::bad_alloc.
void fill_packet(AVPacket& packet, std::string_view bytes);

/// Gives FFmpeg some bytes of an open file. It never learns a name, so it can open nothing.
class FfmpegIo {
public:
    /// To read the bytes from `begin` up to `end`, or with no end, to write. `file` must outlive
    /// this.
    FfmpegIo(const Descriptor& file, std::string name, std::int64_t begin = 0,
             std::optional<std::int64_t> end = std::nullopt);
    FfmpegIo(const FfmpegIo&) = delete;
    FfmpegIo& operator=(const FfmpegIo&) = delete;

    void attach(AVFormatContext& format);

    /// Throws the FileError of the first read or write that failed, if one has.
    void check() const;

private:
    template <class Call>
    int transfer(Call call) noexcept;

    const Descriptor& file_;
    std::string name_;
    std::int64_t begin_;
    std::int64_t size_;
    std::int64_t position_ = 0;
    std::exception_ptr error_;
    FfmpegPtr<AVIOContext> context_;
};

}  // namespace sincline::host
