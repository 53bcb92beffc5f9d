#include "host/audio_file/ffmpeg/library.hpp"

#include "host/io/file_error.hpp"
#include "host/os/process.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>

namespace sincline::host {
namespace {

Ffmpeg calls;
thread_local std::array<char, 200> logged_error{};

void on_log(void* /*source*/, int level, const char* format, va_list arguments) {
    if ((level & 0xFF) > AV_LOG_ERROR || logged_error[0] != 0) return;
    std::vsnprintf(logged_error.data(), logged_error.size(), format, arguments);
}

/// Returns why it failed, or nothing.
std::string load_calls() {
    // The versions whose structures we were compiled for.
    const std::array libraries{os::Library{"avformat", LIBAVFORMAT_VERSION_MAJOR, true},
                               os::Library{"avcodec", LIBAVCODEC_VERSION_MAJOR, true},
                               os::Library{"avutil", LIBAVUTIL_VERSION_MAJOR, true}};
    for (const os::Library& library : libraries) {
        if (!library.failure().empty()) return library.failure();
    }
    const auto find = [&](const char* symbol) -> void* {
        for (const os::Library& library : libraries) {
            if (void* address = library.find(symbol)) return address;
        }
        return nullptr;
    };
#define SINCLINE_FIND(call)                                        \
    calls.call = reinterpret_cast<decltype(&::call)>(find(#call)); \
    if (!calls.call) return "it has no " #call;
    SINCLINE_FFMPEG_CALLS(SINCLINE_FIND)
#undef SINCLINE_FIND
    calls.av_log_set_callback(on_log);
    return "";
}

}  // namespace

void load_ffmpeg(const std::string& name) {
    static const std::string failure = load_calls();
    if (!failure.empty()) throw FileError{name, "its type needs FFmpeg's libraries: " + failure};
}

const Ffmpeg& av() noexcept {
    return calls;
}

std::string ffmpeg_error(int code) {
    std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
    av().av_strerror(code, text.data(), text.size());
    return text.data();
}

std::optional<std::string> take_logged_error() {
    if (logged_error[0] == 0) return std::nullopt;
    const std::string text = logged_error.data();
    logged_error[0] = 0;
    const std::string line = text.substr(0, text.find('\n'));
    return line.substr(0, line.find_last_not_of(".! ") + 1);
}

int send_packet(AVCodecContext& codec, const AVPacket* packet) {
    // A lossless frame that fails its checksum would be loud noise. MP3's is often just wrong.
    const AVCodecID id = codec.codec_id;
    if (packet && (id == AV_CODEC_ID_FLAC || id == AV_CODEC_ID_WAVPACK || id == AV_CODEC_ID_TTA)) {
        const bool is_tested = (packet->flags & AV_PKT_FLAG_TRUSTED) != 0;
        codec.err_recognition = is_tested ? 0 : AV_EF_CRCCHECK | AV_EF_EXPLODE;
    }
    return av().avcodec_send_packet(&codec, packet);
}

void fill_packet(AVPacket& packet, std::string_view bytes) {
    if (av().av_new_packet(&packet, static_cast<int>(bytes.size())) < 0) throw std::bad_alloc{};
    std::memcpy(packet.data, bytes.data(), bytes.size());
}

void FfmpegFree::operator()(AVIOContext* io) const noexcept {
    av().av_free(io->buffer);
    av().avio_context_free(&io);
}

void FfmpegFree::operator()(AVFormatContext* format) const noexcept {
    if (format->iformat) return av().avformat_close_input(&format);
    av().avformat_free_context(format);
}

/// An exception must not pass through C code, so it waits for check().
template <class Call>
int FfmpegIo::transfer(Call call) noexcept {
    try {
        const auto count = static_cast<int>(call());
        position_ += count;
        size_ = std::max(size_, count > 0 ? position_ : 0);
        return count > 0 ? count : AVERROR_EOF;
    } catch (...) {
        if (!error_) error_ = std::current_exception();
        return AVERROR(EIO);
    }
}

FfmpegIo::FfmpegIo(const Descriptor& file, std::string name, std::int64_t begin,
                   std::optional<std::int64_t> end)
    : file_{file}, name_{std::move(name)}, begin_{begin}, size_{end.value_or(begin) - begin} {
    const auto read = [](void* self, std::uint8_t* bytes, int count) {
        FfmpegIo& io = *static_cast<FfmpegIo*>(self);
        const auto room = std::clamp<std::int64_t>(io.size_ - io.position_, 0, count);
        const std::span target{reinterpret_cast<char*>(bytes), static_cast<std::size_t>(room)};
        return io.transfer(
            [&] { return io.file_.read_at(io.begin_ + io.position_, target, io.name_); });
    };
    // The bytes are const from FFmpeg 7 on.
    const auto write = [](void* self, auto* bytes, int count) -> int {
        FfmpegIo& io = *static_cast<FfmpegIo*>(self);
        const std::string_view source{reinterpret_cast<const char*>(bytes),
                                      static_cast<std::size_t>(count)};
        return io.transfer([&] {
            io.file_.write_at(io.position_, source, io.name_);
            return count;
        });
    };
    const auto seek = [](void* self, std::int64_t offset, int whence) -> std::int64_t {
        FfmpegIo& io = *static_cast<FfmpegIo*>(self);
        if ((whence & AVSEEK_SIZE) != 0) return io.size_;
        if ((whence & ~AVSEEK_FORCE) != SEEK_SET || offset < 0 || offset > 1LL << 60) return -1;
        return io.position_ = offset;
    };
    constexpr int buffer_bytes = 1 << 16;
    auto* buffer = static_cast<std::uint8_t*>(av().av_malloc(buffer_bytes));
    if (!buffer) throw std::bad_alloc{};
    context_ =
        owned(av().avio_alloc_context(buffer, buffer_bytes, end ? 0 : 1, this, read, write, seek));
}

void FfmpegIo::attach(AVFormatContext& format) {
    format.pb = context_.get();
    format.flags |= AVFMT_FLAG_CUSTOM_IO;
    format.io_open = [](AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) {
        return AVERROR(EPERM);
    };
}

void FfmpegIo::check() const {
    if (error_) std::rethrow_exception(error_);
}

}  // namespace sincline::host
