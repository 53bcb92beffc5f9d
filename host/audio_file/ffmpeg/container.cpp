#include "host/audio_file/bytes.hpp"
#include "host/audio_file/chunks.hpp"
#include "host/audio_file/ffmpeg/avi_holes.hpp"
#include "host/audio_file/ffmpeg/demuxer.hpp"
#include "host/audio_file/ffmpeg/ffmpeg_reader.hpp"
#include "host/audio_file/file_type.hpp"
#include "host/audio_file/flac_frames.hpp"
#include "host/audio_file/mpeg_frames.hpp"
#include "host/audio_file/ogg_pages.hpp"
#include "host/io/file_error.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

namespace sincline::host {
namespace {

/// FFmpeg's names in upper case are the usual ones, apart from these. Those that become nothing
/// describe the container.
const std::map<std::string, std::string> renamed_tags{{"ALBUM_ARTIST", "ALBUMARTIST"},
                                                      {"TRACK", "TRACKNUMBER"},
                                                      {"PART_NUMBER", "TRACKNUMBER"},
                                                      {"DISC", "DISCNUMBER"},
                                                      {"ENCODED_BY", "ENCODEDBY"},
                                                      {"DURATION", ""},
                                                      {"MAJOR_BRAND", ""},
                                                      {"MINOR_VERSION", ""},
                                                      {"COMPATIBLE_BRANDS", ""},
                                                      {"HANDLER_NAME", ""},
                                                      {"VENDOR_ID", ""},
                                                      {"CREATION_TIME", ""},
                                                      {"SERVICE_NAME", ""},
                                                      {"WMFSDKVERSION", ""},
                                                      {"WMFSDKNEEDED", ""},
                                                      {"DEVICECONFORMANCETEMPLATE", ""},
                                                      {"ISVBR", ""},
                                                      {"SERVICE_PROVIDER", ""}};

Stamps stamps_of(std::string_view type) {
    if (is_among(" flac wv ", type)) return Stamps::exact;
    if (is_among(" mov matroska flv mpeg mpegts ogg ", type)) return Stamps::packets;
    if (type == "avi") return Stamps::counted;
    return type == "asf" ? Stamps::rough : Stamps::none;
}

/// MPEG audio's decoders make up the rest of a frame that is cut off.
bool is_part_of_frame(const AVPacket& packet, AVCodecID codec) {
    if (codec != AV_CODEC_ID_MP2 && codec != AV_CODEC_ID_MP3) return false;
    const std::string_view bytes{reinterpret_cast<const char*>(packet.data),
                                 static_cast<std::size_t>(packet.size)};
    return MpegHeader::of(bytes).value_or(MpegHeader{}).bytes > packet.size;
}

class Container final : public Demuxer {
public:
    Container(InputFile& file, const char* demuxer, std::int64_t begin, std::int64_t end)
        : io_{file.seekable(), file.name(), file.base() + begin, file.base() + end},
          bytes_{end - begin},
          type_{demuxer} {
        const AVInputFormat* input = av().av_find_input_format(demuxer);
        if (!input) throw FileError{file.name(), "this FFmpeg cannot read the type " + type_};
        AVFormatContext* format = owned(av().avformat_alloc_context()).release();
        io_.attach(*format);
        take_logged_error();
        const int status = av().avformat_open_input(&format, "", input, nullptr);
        format_.reset(format);
        io_.check();
        if (status == AVERROR_EOF) {
            throw FileError{file.name(), "is truncated: it ends before any audio"};
        }
        if (status < 0) {
            throw FileError{file.name(),
                            "is damaged: " + take_logged_error().value_or(ffmpeg_error(status))};
        }
        // Such a type shows its streams only as their packets come.
        if (type_ == "mpegts" || type_ == "mpeg" || type_ == "flv") {
            av().avformat_find_stream_info(format, nullptr);
        }
        choose_stream(file.name());
        find_length(file);
        // Before release 6, FFmpeg drops Matroska's delay only for the codecs that know their own.
        const AVCodecParameters& codec = *stream_->codecpar;
        if (LIBAVFORMAT_VERSION_MAJOR < 60 && type_ == "matroska" &&
            codec.codec_id != AV_CODEC_ID_OPUS && codec.codec_id != AV_CODEC_ID_VORBIS) {
            facts.delay = codec.initial_padding;
        }
        facts.early_fault = take_logged_error();
        facts.stamps = stamps_of(type_);
        if (type_ == "flac") flac_.emplace(file, end);
        if (type_ == "avi") avi_holes_.emplace(file, *stream_);
    }

    void configure(AVCodecContext& codec) const override {
        if (av().avcodec_parameters_to_context(&codec, stream_->codecpar) < 0) {
            throw std::bad_alloc{};
        }
        codec.pkt_timebase = stream_->time_base;
    }

    bool read(AVPacket& packet, std::optional<std::string>& fault) override {
        if (flac_) return read_flac(*flac_, packet);
        if (!read_packet(packet, fault)) return false;
        if (avi_holes_ && avi_holes_->restamp(packet)) fault = "some of its chunks are missing";
        return true;
    }

    void describe(AudioInfo& info) const override {
        const AVDictionaryEntry* entry = nullptr;
        while ((entry = av().av_dict_get(format_->metadata, "", entry, AV_DICT_IGNORE_SUFFIX))) {
            std::string key = entry->key;
            for (char& c : key) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
            if (const auto found = renamed_tags.find(key); found != renamed_tags.end()) {
                key = found->second;
            }
            if (!key.empty() && *entry->value != 0) info.tags[key] = {entry->value};
        }
        std::int64_t bytes = bytes_;
        for (const AVStream* stream : streams()) {
            const AVPacket& picture = stream->attached_pic;
            if (picture.size > 0) {
                const bool is_png = stream->codecpar->codec_id == AV_CODEC_ID_PNG;
                info.pictures.push_back({.data = {picture.data, picture.data + picture.size},
                                         .mime_type = is_png ? "image/png" : "image/jpeg"});
                bytes -= picture.size;
            } else if (stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO) {
                info.has_video = true;
            }
        }
        if (format_->nb_chapters > 0 && type_ != "ogg") info.unread.emplace_back("chapters");
        info.bitrate = stream_->codecpar->bit_rate;
        if (info.bitrate <= 0 && !info.has_video && facts.seconds > 1) {
            info.bitrate = std::llround(8 * static_cast<double>(bytes) / facts.seconds);
        }
        // FFmpeg puts FLAC's usual surrounds at the sides, and FLAC itself at the back.
        const bool has_mask = stream_->codecpar->ch_layout.order == AV_CHANNEL_ORDER_NATIVE;
        if (stream_->codecpar->codec_id == AV_CODEC_ID_FLAC && info.channels > 2 && !has_mask) {
            info.layout = flac_layout(info.channels);
        }
    }

private:
    static bool read_flac(FlacFrames& frames, AVPacket& packet) {
        const std::optional<FlacFrame> frame = frames.next();
        if (!frame) return false;
        fill_packet(packet, frame->bytes);
        packet.pts = frame->position;
        packet.duration = frame->frames;
        if (frame->is_exact) packet.flags |= AV_PKT_FLAG_TRUSTED;
        return true;
    }

    bool read_packet(AVPacket& packet, std::optional<std::string>& fault) {
        // A demuxer may get past an error, or give it for ever.
        constexpr int most_errors = 64;
        for (int errors = 0; errors < most_errors;) {
            const int status = av().av_read_frame(format_.get(), &packet);
            io_.check();
            if (auto logged = take_logged_error()) fault = std::move(logged);
            if (status == AVERROR_EOF) return false;
            if (status < 0) {
                // Some demuxers have no better way to say that the file has ended.
                if (format_->pb->eof_reached != 0) return false;
                if (status != AVERROR(EAGAIN) && !fault) fault = ffmpeg_error(status);
                ++errors;
            } else if (packet.stream_index == stream_->index && packet.size > 0) {
                // Types with no packets of their own end with a short one.
                if (((packet.flags & AV_PKT_FLAG_CORRUPT) != 0 && format_->pb->eof_reached == 0) ||
                    is_part_of_frame(packet, stream_->codecpar->codec_id)) {
                    fault = "a packet is incomplete";
                }
                // FFmpeg cuts too much where Vorbis has just one page. The stated length serves.
                if (type_ == "ogg" && stream_->codecpar->codec_id == AV_CODEC_ID_VORBIS &&
                    stream_->start_time <= 0) {
                    av().av_packet_free_side_data(&packet);
                }
                return true;
            } else {
                av().av_packet_unref(&packet);
            }
        }
        if (!fault) fault = "nothing more can be read";
        return false;
    }

    [[nodiscard]] std::span<AVStream*> streams() const {
        return {format_->streams, format_->nb_streams};
    }

    void choose_stream(const std::string& name) {
        const auto is_default = [](const AVStream* stream) {
            return (stream->disposition & AV_DISPOSITION_DEFAULT) != 0;
        };
        for (AVStream* stream : streams()) {
            if (stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO) continue;
            if (stream_) ++facts.other_tracks;
            if (!stream_ || (is_default(stream) && !is_default(stream_))) stream_ = stream;
        }
        if (!stream_ && streams().empty()) throw FileError{name, "is damaged: it has no tracks"};
        if (!stream_) throw NoAudioTrack{name, "has no audio track"};
        for (AVStream* stream : streams()) {
            if (stream != stream_) stream->discard = AVDISCARD_ALL;
        }
    }

    void find_length(InputFile& file) {
        const AVCodecParameters& codec = *stream_->codecpar;
        const bool is_stated = stream_->duration > 0;
        const double seconds =
            is_stated ? static_cast<double>(stream_->duration) * av_q2d(stream_->time_base)
                      : static_cast<double>(format_->duration) / AV_TIME_BASE;
        constexpr double most_seconds = 1e7;
        if (!(seconds > 0 && seconds < most_seconds)) return;
        facts.seconds = seconds;
        // FLAC's demuxer gives the rate only as the unit of time.
        const int rate = codec.sample_rate > 0 ? codec.sample_rate : stream_->time_base.den;
        const Frames frames = std::llround(seconds * rate);
        const bool counts_frames = type_ == "flac" || type_ == "wv" || type_ == "tta" ||
                                   type_ == "ape" || type_ == "nistsphere";
        if (is_stated && counts_frames) facts.frames = frames;
        if (type_ == "mov" && is_stated) {
            facts.most_frames = frames;
            take_itunes_length();
        } else if (type_ == "caf" && codec.codec_id == AV_CODEC_ID_AAC) {
            const std::string table = chunk_body(file, ChunkStyle::caf, "pakt", 24);
            facts.most_frames =
                static_cast<Frames>(load(table, 8, 8, std::endian::big) % (1ULL << 48));
            if (codec.initial_padding == 0) {
                facts.delay = static_cast<Frames>(load(table, 16, 4, std::endian::big) % (1 << 16));
            }
        }
    }

    /// FFmpeg takes the delay from this tag, but not the length.
    void take_itunes_length() {
        const AVDictionaryEntry* tag = av().av_dict_get(format_->metadata, "iTunSMPB", nullptr, 0);
        if (!tag) return;
        Frames unused = 0, frames = 0;
        std::istringstream{tag->value} >> std::hex >> unused >> unused >> unused >> frames;
        if (frames > 0 && frames < facts.most_frames) facts.most_frames = frames;
    }

    FfmpegIo io_;
    std::int64_t bytes_;
    std::string type_;
    FfmpegPtr<AVFormatContext> format_;
    AVStream* stream_ = nullptr;
    std::optional<FlacFrames> flac_;
    std::optional<AviHoles> avi_holes_;
};

/// Widens `whole` for a link. Opus is decoded at 48 kHz, but tells the rate that it was made from.
void take_format(const OggLink& link, AudioInfo& whole) {
    std::uint64_t rate = 0, channels = 0;
    if (link.header.starts_with("OpusHead")) {
        channels = load(link.header, 9, 1);
        const std::uint64_t original = load(link.header, 12, 4);
        rate = 48'000;
        for (const std::uint64_t lower : {24'000U, 16'000U, 12'000U, 8'000U}) {
            if (original > 0 && original <= lower) rate = lower;
        }
    } else if (link.header.starts_with("\1vorbis")) {
        channels = load(link.header, 11, 1);
        rate = load(link.header, 12, 4);
    } else if (link.header.starts_with("\177FLAC")) {
        const std::uint64_t bits = load(link.header, 27, 3, std::endian::big);
        channels = (bits >> 1 & 7) + 1;
        rate = bits >> 4;
    }
    whole.rate = std::max(whole.rate, static_cast<std::int64_t>(rate));
    whole.channels = std::max(whole.channels, static_cast<int>(channels));
}

}  // namespace

Streams container_streams(InputFile& file, const char* demuxer) {
    return {.open = [&file, demuxer](std::size_t /*index*/) {
        return std::make_unique<Container>(file, demuxer, 0, file.size().value_or(0));
    }};
}

Streams ogg_streams(InputFile& file) {
    // FFmpeg follows a chain only while its format stays, and then keeps each link's padding.
    std::vector<OggLink> links = survey_ogg(file);
    Streams streams{.count = links.size()};
    for (const OggLink& link : links) take_format(link, streams.whole);
    streams.open = [&file, links = std::move(links)](std::size_t index) {
        const OggLink& link = links[index];
        auto container = std::make_unique<Container>(file, "ogg", link.offset, link.end);
        const bool is_opus = link.header.starts_with("OpusHead");
        const auto pre_skip = static_cast<Frames>(is_opus ? load(link.header, 10, 2) : 0);
        StreamFacts& facts = container->facts;
        // Speex counts without a delay that nothing records.
        const bool has_length = link.granule >= pre_skip && !link.header.starts_with("Speex");
        if (has_length) facts.most_frames = link.granule - pre_skip;
        facts.is_truncated = link.is_truncated;
        facts.gap_at = link.gap_at;
        return container;
    };
    return streams;
}

}  // namespace sincline::host
