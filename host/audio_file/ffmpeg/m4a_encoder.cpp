#include "host/audio_file/encoder.hpp"
#include "host/audio_file/ffmpeg/library.hpp"
#include "host/io/file_error.hpp"

#include <algorithm>

namespace sincline::host {
namespace {

/// The loudspeakers that both AAC and ALAC mean by a number of channels.
std::uint64_t m4a_mask(int channels, bool is_alac) {
    constexpr std::array<std::uint64_t, 6> masks{
        AV_CH_LAYOUT_MONO,    AV_CH_LAYOUT_STEREO,       AV_CH_LAYOUT_SURROUND,
        AV_CH_LAYOUT_4POINT0, AV_CH_LAYOUT_5POINT0_BACK, AV_CH_LAYOUT_5POINT1_BACK};
    if (channels == 7) return is_alac ? AV_CH_LAYOUT_6POINT1_BACK : AV_CH_LAYOUT_6POINT1;
    if (channels == 8) return is_alac ? AV_CH_LAYOUT_7POINT1_WIDE_BACK : AV_CH_LAYOUT_7POINT1;
    return masks.at(static_cast<std::size_t>(channels - 1));
}

class M4aEncoder final : public Encoder {
public:
    M4aEncoder(OutputFile& file, const AudioInfo& info)
        : name_{file.name()},
          io_{file.seekable(), name_},
          channels_{info.channels},
          mask_{m4a_mask(channels_, info.format != SampleFormat::lossy)},
          packet_{owned(av().av_packet_alloc())} {
        AVFormatContext* format = nullptr;
        check(av().avformat_alloc_output_context2(&format, nullptr, "ipod", nullptr));
        format_.reset(format);
        io_.attach(*format);
        open_codec(info);

        stream_ = av().avformat_new_stream(format, nullptr);
        if (!stream_) throw std::bad_alloc{};
        stream_->time_base = codec_->time_base;
        check(av().avcodec_parameters_from_context(stream_->codecpar, codec_.get()));
        // The length is otherwise stored in milliseconds.
        AVDictionary* options = nullptr;
        av().av_dict_set_int(&options, "movie_timescale", info.rate, 0);
        const int status = av().avformat_write_header(format, &options);
        av().av_dict_free(&options);
        check(status);
    }

    [[nodiscard]] ChannelLayout layout() const override {
        return layout_from_mask(static_cast<std::uint32_t>(mask_), channels_);
    }

    void write(std::span<const std::int32_t> samples) override {
        if (codec_->sample_fmt == AV_SAMPLE_FMT_S32P)
            return add(samples, [](std::int32_t x) { return x; });
        add(samples, [](std::int32_t x) { return static_cast<std::int16_t>(x >> 16); });
    }

    void write(std::span<const double> samples) override {
        // With --clip, anything may come, and the encoder gives up on what is far too loud.
        add(samples, [](double x) { return static_cast<float>(std::clamp(x, -100.0, 100.0)); });
    }

    void finish() override {
        if (frame_) send_frame();
        if (frames_ == 0) throw FileError{name_, "M4A cannot hold 0 frames"};
        encode(nullptr);
        check(av().av_write_trailer(format_.get()));
    }

private:
    void open_codec(const AudioInfo& info) {
        const bool is_aac = info.format == SampleFormat::lossy;
        const AVCodec* encoder =
            av().avcodec_find_encoder(is_aac ? AV_CODEC_ID_AAC : AV_CODEC_ID_ALAC);
        if (!encoder) throw FileError{name_, "this FFmpeg has no encoder for M4A"};
        codec_ = owned(av().avcodec_alloc_context3(encoder));
        codec_->sample_fmt = is_aac                               ? AV_SAMPLE_FMT_FLTP
                             : info.format == SampleFormat::pcm16 ? AV_SAMPLE_FMT_S16P
                                                                  : AV_SAMPLE_FMT_S32P;
        codec_->bits_per_raw_sample = traits(info.format).integer_bits;
        codec_->sample_rate = static_cast<int>(info.rate);
        codec_->time_base = {1, codec_->sample_rate};
        codec_->bit_rate = info.bitrate;
        codec_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
        check(av().av_channel_layout_from_mask(&codec_->ch_layout, mask_));
        check(av().avcodec_open2(codec_.get(), encoder, nullptr));
    }

    template <class Sample, class Convert>
    void add(std::span<const Sample> samples, Convert convert) {
        using Stored = std::invoke_result_t<Convert, Sample>;
        while (!samples.empty()) {
            if (!frame_) begin_frame();
            const Frames count =
                std::min<Frames>(std::ssize(samples) / channels_, codec_->frame_size - held_);
            for (int channel = 0; channel < channels_; ++channel) {
                Stored* plane = reinterpret_cast<Stored*>(frame_->extended_data[channel]) + held_;
                const Sample* in = samples.data() + channel;
                for (Frames i = 0; i < count; ++i) plane[i] = convert(in[i * channels_]);
            }
            samples = samples.subspan(static_cast<std::size_t>(count * channels_));
            held_ += count;
            if (held_ == codec_->frame_size) send_frame();
        }
    }

    void begin_frame() {
        frame_ = owned(av().av_frame_alloc());
        frame_->format = codec_->sample_fmt;
        frame_->nb_samples = codec_->frame_size;
        frame_->ch_layout = codec_->ch_layout;
        check(av().av_frame_get_buffer(frame_.get(), 0));
    }

    void send_frame() {
        frame_->nb_samples = static_cast<int>(held_);
        frame_->pts = frames_;
        frames_ += std::exchange(held_, 0);
        encode(std::exchange(frame_, nullptr).get());
    }

    void encode(const AVFrame* frame) {
        check(av().avcodec_send_frame(codec_.get(), frame));
        for (;;) {
            const int status = av().avcodec_receive_packet(codec_.get(), packet_.get());
            if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return;
            check(status);
            av().av_packet_rescale_ts(packet_.get(), codec_->time_base, stream_->time_base);
            const int written = av().av_write_frame(format_.get(), packet_.get());
            av().av_packet_unref(packet_.get());
            check(written);
        }
    }

    void check(int status) const {
        io_.check();
        const std::optional<std::string> logged = take_logged_error();
        if (status >= 0) return;
        throw FileError{name_, "cannot write M4A: " + logged.value_or(ffmpeg_error(status))};
    }

    std::string name_;
    FfmpegIo io_;
    int channels_;
    std::uint64_t mask_;
    FfmpegPtr<AVPacket> packet_;
    FfmpegPtr<AVFormatContext> format_;
    FfmpegPtr<AVCodecContext> codec_;
    AVStream* stream_ = nullptr;
    FfmpegPtr<AVFrame> frame_;
    Frames held_ = 0;  // In the frame.
    Frames frames_ = 0;
};

}  // namespace

std::unique_ptr<Encoder> make_m4a_encoder(OutputFile& file, const AudioInfo& info) {
    load_ffmpeg(file.name());
    return std::make_unique<M4aEncoder>(file, info);
}

}  // namespace sincline::host
