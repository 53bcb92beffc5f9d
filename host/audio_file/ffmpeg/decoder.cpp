#include "host/audio_file/ffmpeg/decoder.hpp"

#include "host/audio_file/wide_vectors.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"

#include <sincline/resample_spec.hpp>

#include <algorithm>
#include <tuple>

namespace sincline::host {
namespace {

constexpr std::int64_t most_named_places = 5;

/// For FLAC. One thread still finds the frames, so more would only wait.
constexpr int most_threads = 4;
constexpr std::int64_t least_threaded_bytes = 4 << 20;

Streams streams_of(InputFile& file, const char* demuxer) {
    load_ffmpeg(file.name());
    std::ignore = file.seekable();
    const std::string_view type = demuxer;
    if (type == "mp3") return mpeg_streams(file);
    return type == "ogg" ? ogg_streams(file) : container_streams(file, demuxer);
}

const AVCodec* find_decoder(AVCodecID id) {
    // FFmpeg's own Opus is not in time at low rates, and its first MP1 and MP2 give only 16 bits.
    // In release 7.1, its own wideband Speex comes out twice as long.
    const char* better = id == AV_CODEC_ID_OPUS    ? "libopus"
                         : id == AV_CODEC_ID_SPEEX ? "libspeex"
                         : id == AV_CODEC_ID_MP2   ? "mp2float"
                         : id == AV_CODEC_ID_MP1   ? "mp1float"
                                                   : nullptr;
    const AVCodec* codec = better ? av().avcodec_find_decoder_by_name(better) : nullptr;
    return codec ? codec : av().avcodec_find_decoder(id);
}

void describe_samples(const AVCodecContext& codec, AudioInfo& info) {
    using enum SampleFormat;
    const AVCodecDescriptor& kind = *av().avcodec_descriptor_get(codec.codec_id);
    const auto is = [&](AVSampleFormat packed, AVSampleFormat planar) {
        return codec.sample_fmt == packed || codec.sample_fmt == planar;
    };
    info.is_alac = codec.codec_id == AV_CODEC_ID_ALAC;
    if (codec.codec_id == AV_CODEC_ID_PCM_MULAW || codec.codec_id == AV_CODEC_ID_PCM_ALAW) {
        info.format = codec.codec_id == AV_CODEC_ID_PCM_MULAW ? ulaw : alaw;
    } else if (is(AV_SAMPLE_FMT_U8, AV_SAMPLE_FMT_U8P)) {
        info.format = pcm8;
    } else if (is(AV_SAMPLE_FMT_S16, AV_SAMPLE_FMT_S16P)) {
        const bool is_exact = (kind.props & AV_CODEC_PROP_LOSSLESS) != 0;
        info.format = is_exact && codec.bits_per_raw_sample == 8 ? pcm8 : pcm16;
        if (!is_exact) info.codec = kind.long_name ? kind.long_name : kind.name;
    } else if ((kind.props & AV_CODEC_PROP_LOSSLESS) == 0 || codec.codec_id == AV_CODEC_ID_DTS) {
        info.format = lossy;
    } else if (is(AV_SAMPLE_FMT_S32, AV_SAMPLE_FMT_S32P)) {
        const int bits = codec.bits_per_raw_sample;
        info.format = bits > 0 && bits <= 24 ? pcm24 : pcm32;
    } else {
        info.format = is(AV_SAMPLE_FMT_FLT, AV_SAMPLE_FMT_FLTP) ? float32 : float64;
    }
    if (info.format != lossy) info.bitrate = 0;
}

/// Nothing for plain mono and stereo, whose files need not say it.
ChannelLayout layout_of(const AVChannelLayout& layout) {
    if (layout.order != AV_CHANNEL_ORDER_NATIVE || layout.u.mask >> 18 != 0 ||
        layout.u.mask == AV_CH_LAYOUT_MONO || layout.u.mask == AV_CH_LAYOUT_STEREO) {
        return {};
    }
    return layout_from_mask(static_cast<std::uint32_t>(layout.u.mask), layout.nb_channels);
}

template <class Sample>
[[gnu::always_inline]] inline void convert(const AVFrame& frame, bool is_planar, Frames first,
                                           Frames count, double scale, double* out,
                                           double offset = 0) {
    const Frames channels = frame.ch_layout.nb_channels;
    const auto plane = [&](Frames index) {
        return reinterpret_cast<const Sample*>(frame.extended_data[index]);
    };
    const auto value = [&](Sample sample) { return static_cast<double>(sample) * scale + offset; };
    if (!is_planar || channels == 1) {
        const Sample* in = plane(0) + first * channels;
        std::transform(in, in + count * channels, out, value);
    } else if (channels == 2) {
        const Sample *left = plane(0) + first, *right = plane(1) + first;
        for (Frames i = 0; i < count; ++i) {
            out[2 * i] = value(left[i]);
            out[2 * i + 1] = value(right[i]);
        }
    } else {
        for (Frames channel = 0; channel < channels; ++channel) {
            const Sample* in = plane(channel) + first;
            for (Frames i = 0; i < count; ++i) out[i * channels + channel] = value(in[i]);
        }
    }
}

SINCLINE_WIDE_VECTORS void copy_samples(const AVFrame& frame, Frames first, Frames count,
                                        double* out) {
    const auto is = [&](int packed, int planar) {
        return frame.format == packed || frame.format == planar;
    };
    const bool planar = frame.format >= AV_SAMPLE_FMT_U8P && frame.format != AV_SAMPLE_FMT_S64;
    if (is(AV_SAMPLE_FMT_U8, AV_SAMPLE_FMT_U8P)) {
        convert<std::uint8_t>(frame, planar, first, count, 0x1p-7, out, -1);
    } else if (is(AV_SAMPLE_FMT_S16, AV_SAMPLE_FMT_S16P)) {
        convert<std::int16_t>(frame, planar, first, count, 0x1p-15, out);
    } else if (is(AV_SAMPLE_FMT_S32, AV_SAMPLE_FMT_S32P)) {
        convert<std::int32_t>(frame, planar, first, count, 0x1p-31, out);
    } else if (is(AV_SAMPLE_FMT_S64, AV_SAMPLE_FMT_S64P)) {
        convert<std::int64_t>(frame, planar, first, count, 0x1p-63, out);
    } else if (is(AV_SAMPLE_FMT_FLT, AV_SAMPLE_FMT_FLTP)) {
        convert<float>(frame, planar, first, count, 1, out);
    } else {
        convert<double>(frame, planar, first, count, 1, out);
    }
}

}  // namespace

Decoder::Decoder(InputFile file, const char* demuxer, int threads, double start_seconds)
    : file_{std::move(file)},
      streams_{streams_of(file_, demuxer)},
      threads_{file_.size() > least_threaded_bytes ? std::min(threads, most_threads) : 1},
      packet_{owned(av().av_packet_alloc())},
      seconds_{start_seconds} {
    open_stream();
}

AudioInfo Decoder::describe() {
    // Headers can be wrong, as HE-AAC's are, so the first frame decides.
    AudioInfo info = next_format().value_or(AudioInfo{});
    if (!codec_ || (info.rate == 0 && !losses_.empty())) {
        throw FileError{file_.name(), losses_.front() + "; none of its audio can be decoded"};
    }
    if (info.rate == 0)
        info = {.rate = codec_->sample_rate, .channels = codec_->ch_layout.nb_channels};
    const StreamFacts& facts = demuxer_->facts;
    const AudioInfo& whole = streams_.whole;
    const std::int64_t own_rate = info.rate;
    if (whole.rate > 0) info.rate = whole.rate;
    if (whole.channels > info.channels) {
        info.channels = whole.channels;
        info.layout.clear();
    }
    if (info.rate < 1 || info.channels < 1 || info.channels > max_channels) {
        throw FileError{file_.name(), "is damaged: it gives no usable rate and channels"};
    }
    info.frames = whole.frames;
    if (streams_.count == 1 && facts.frames && own_rate == info.rate) info.frames = facts.frames;
    info.likely_frames = std::llround(facts.seconds * static_cast<double>(info.rate)) *
                         static_cast<Frames>(streams_.count == 1);
    info.bitrate = whole.bitrate;
    demuxer_->describe(info);
    describe_samples(*codec_, info);
    return info;
}

std::optional<AudioInfo> Decoder::next_format() {
    if (!fill()) return std::nullopt;
    const AVFrame& frame = *ready_.front().frame;
    return AudioInfo{.rate = frame.sample_rate,
                     .channels = frame.ch_layout.nb_channels,
                     .layout = layout_of(frame.ch_layout)};
}

Frames Decoder::take(const AudioInfo& format, std::span<double> samples) {
    const Frames room = std::ssize(samples) / format.channels;
    Frames done = 0;
    while (done < room && fill()) {
        Piece& piece = ready_.front();
        const AVFrame& frame = *piece.frame;
        if (frame.sample_rate != format.rate || frame.ch_layout.nb_channels != format.channels)
            break;
        const Frames count = std::min(piece.last - piece.first, room - done);
        double* out = samples.data() + done * format.channels;
        if (piece.is_silent) {
            std::fill_n(out, count * format.channels, 0.0);
        } else {
            copy_samples(frame, piece.first, count, out);
        }
        done += count;
        piece.first += count;
        if (piece.first < piece.last) break;
        spare_ = std::move(piece.frame);
        ready_.pop_front();
    }
    return done;
}

std::vector<std::string> Decoder::take_losses() {
    if (damaged_places_ > most_named_places) {
        losses_.push_back("is damaged in " + std::to_string(damaged_places_) + " places in all");
    }
    damaged_places_ = 0;
    return std::exchange(losses_, {});
}

FfmpegPtr<AVCodecContext> Decoder::open_codec() const {
    auto codec = owned(av().avcodec_alloc_context3(nullptr));
    demuxer_->configure(*codec);
    const AVCodecID id = codec->codec_id;
    const std::string kind =
        id == AV_CODEC_ID_NONE ? "an unknown codec" : av().avcodec_get_name(id);
    const AVCodec* decoder = find_decoder(id);
    if (!decoder) throw FileError{file_.name(), "holds " + kind + ", which cannot be decoded"};
    if (id == AV_CODEC_ID_OPUS) codec->request_sample_fmt = AV_SAMPLE_FMT_FLT;
    if (const int status = av().avcodec_open2(codec.get(), decoder, nullptr); status < 0) {
        throw FileError{file_.name(), "its " + kind + " cannot be decoded: " +
                                          take_logged_error().value_or(ffmpeg_error(status))};
    }
    if (LIBAVCODEC_VERSION_MAJOR < 60 && id == AV_CODEC_ID_FLAC &&
        codec->bits_per_raw_sample > 24) {
        throw FileError{file_.name(), "is FLAC of " + std::to_string(codec->bits_per_raw_sample) +
                                          " bits, and more than 24 need FFmpeg 6 or later"};
    }
    take_logged_error();
    return codec;
}

void Decoder::open_stream() {
    batches_.reset();
    codec_.reset();
    demuxer_ = streams_.open(next_stream_++);
    codec_ = open_codec();
    if (codec_->codec_id == AV_CODEC_ID_FLAC && threads_ > 1 &&
        demuxer_->facts.stamps == Stamps::exact) {
        // With only one batch for each core, cores idle while the oldest is awaited.
        std::vector<FfmpegPtr<AVCodecContext>> codecs(2 * static_cast<std::size_t>(threads_));
        std::ranges::generate(codecs, [this] { return open_codec(); });
        batches_.emplace(*demuxer_, std::move(codecs));
    }

    const StreamFacts& facts = demuxer_->facts;
    limit_ = facts.most_frames;
    frames_ = 0;
    gaps_ = {facts.stamps, codec_->pkt_timebase};
    errors_in_a_row_ = 0;
    is_draining_ = false;
    if (facts.other_tracks > 0 && next_stream_ == 1) {
        losses_.push_back("has " + std::to_string(facts.other_tracks + 1) +
                          " audio tracks, and only the main one is read");
    }
}

void Decoder::end_stream() {
    while (std::optional<TimedFrame> timed = gaps_.pop(true)) accept(std::move(*timed));
    const StreamFacts& facts = demuxer_->facts;
    const Frames frames = frames_ - facts.delay;
    const bool is_complete = facts.frames && frames >= *facts.frames;
    // A length in milliseconds or packets may be a little off.
    const Frames slack = codec_->sample_rate / 2;
    const bool is_far_short = facts.most_frames && frames + slack < *facts.most_frames && fault_;
    const bool has_hole = damaged_places_ > 0 && !fault_;
    if (facts.is_truncated || is_far_short || (facts.frames && !is_complete && !has_hole)) {
        losses_.push_back("is truncated: its audio breaks off at " + decimal(seconds_, 3) + " s" +
                          (fault_ && frames <= 0 ? " (" + *fault_ + ")" : ""));
    } else if (fault_ && !is_complete) {
        note_damage(seconds_, *fault_);
    } else if (facts.early_fault && frames < facts.most_frames && damaged_places_ == 0) {
        note_damage(seconds_ - static_cast<double>(frames) / std::max(codec_->sample_rate, 1),
                    *facts.early_fault);
    }
    fault_.reset();
    padding_.clear();
}

bool Decoder::fill() {
    while (ready_.empty()) {
        if (next_stream_ > streams_.count) return false;
        if (codec_ && (batches_ ? decode_ahead() : decode_frame())) continue;
        if (codec_) end_stream();
        if (next_stream_ == streams_.count) {
            ++next_stream_;
            continue;
        }
        try {
            open_stream();
        } catch (const FileError& error) {
            if (error.is_of_system()) throw;
            note_damage(seconds_, "a whole stream of it cannot be decoded");
        }
    }
    return true;
}

/// Takes one step, and returns false at the stream's end.
bool Decoder::decode_frame() {
    constexpr int most_errors = 1000;
    if (!spare_) spare_ = owned(av().av_frame_alloc());
    const int status = av().avcodec_receive_frame(codec_.get(), spare_.get());
    if (auto logged = take_logged_error()) note_fault(*logged);
    if (status == AVERROR_EOF || (status == AVERROR(EAGAIN) && is_draining_)) return false;
    if (status == AVERROR(EAGAIN)) {
        feed_codec();
    } else if (status < 0) {
        note_fault(ffmpeg_error(status));
        return ++errors_in_a_row_ < most_errors;
    } else {
        receive(std::exchange(spare_, nullptr));
    }
    errors_in_a_row_ = 0;
    return true;
}

bool Decoder::decode_ahead() {
    std::optional<std::vector<BatchDecoder::Item>> items =
        batches_ ? batches_->next() : std::nullopt;
    if (!items) return false;
    for (auto& [frame, fault] : *items) {
        if (frame) {
            receive(std::move(frame));
        } else {
            note_fault(fault);
        }
    }
    return true;
}

void Decoder::feed_codec() {
    std::optional<std::string> fault;
    is_draining_ = !demuxer_->read(*packet_, fault);
    if (fault) note_fault(*fault);
    const int status = send_packet(*codec_, is_draining_ ? nullptr : packet_.get());
    av().av_packet_unref(packet_.get());
    if (auto logged = take_logged_error()) note_fault(*logged);
    if (status < 0) note_fault(ffmpeg_error(status));
}

void Decoder::receive(FfmpegPtr<AVFrame> frame) {
    const int channels = frame->ch_layout.nb_channels;
    if (frame->nb_samples <= 0) return;
    if (frame->sample_rate <= 0 || channels < 1 || channels > max_channels) {
        return note_fault("a frame has no usable rate and channels");
    }
    gaps_.push({std::move(frame), std::exchange(fault_, std::nullopt)});
    while (std::optional<TimedFrame> timed = gaps_.pop(false)) accept(std::move(*timed));
}

void Decoder::fill_gap(const AVFrame& next, double seconds) {
    // A longer one is more likely a broken stamp, or the start of another recording.
    constexpr double most_seconds = 60;
    const double reached = static_cast<double>(frames_) / next.sample_rate;
    if (seconds > std::max(most_seconds, demuxer_->facts.seconds - reached)) return;
    const Frames frames = std::llround(seconds * next.sample_rate);
    if (frames == 0) return;
    ready_.push_back({owned(av().av_frame_clone(&next)), 0, frames, true});
    frames_ += frames;
    seconds_ += seconds;
    last_damage_ = seconds_;
}

void Decoder::accept(TimedFrame timed) {
    auto& [frame, fault, gap_seconds] = timed;
    const Frames count = frame->nb_samples;
    StreamFacts& facts = demuxer_->facts;
    if (facts.gap_at && frames_ + count > *facts.gap_at) {
        facts.gap_at.reset();
        fault = "some of its Ogg pages are missing";
    }
    if (gap_seconds > 0 && !fault) fault = decimal(gap_seconds, 3) + " s of audio are missing";
    if (fault) note_damage(seconds_, *fault);
    if (gap_seconds > 0) fill_gap(*frame, gap_seconds);

    const Frames start = std::exchange(frames_, frames_ + count) - facts.delay;
    const Frames first = std::clamp<Frames>(-start, 0, count);
    const Frames last = limit_ ? std::clamp(*limit_ - start, first, count) : count;
    seconds_ += static_cast<double>(last - first) / frame->sample_rate;
    if (last < count) {
        auto rest = owned(av().av_frame_clone(frame.get()));
        padding_.push_back({std::move(rest), last, count});
    }
    if (first < last) ready_.push_back({std::move(frame), first, last});

    constexpr Frames most_padding = 8192;
    if (limit_ && start + count - *limit_ > most_padding) {
        limit_.reset();
        std::ranges::move(padding_, std::back_inserter(ready_));
        padding_.clear();
    }
}

void Decoder::note_fault(const std::string& cause) {
    if (!fault_) fault_ = cause;
}

void Decoder::note_damage(double seconds, const std::string& cause) {
    // One hole upsets the frames round it too.
    constexpr double same_place_seconds = 0.25;
    const bool is_new = last_damage_ < 0 || seconds - last_damage_ > same_place_seconds;
    last_damage_ = seconds;
    if (is_new && ++damaged_places_ <= most_named_places) {
        losses_.push_back("is damaged at " + decimal(std::max(seconds, 0.0), 3) + " s: " + cause);
    }
}

}  // namespace sincline::host
