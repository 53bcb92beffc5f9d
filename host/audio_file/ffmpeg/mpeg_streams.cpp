#include "host/audio_file/audio_end.hpp"
#include "host/audio_file/ffmpeg/demuxer.hpp"
#include "host/audio_file/mpeg_frames.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"

namespace sincline::host {
namespace {

/// As a stream that was cut within a frame starts with, or a tag that we do not know.
constexpr std::int64_t most_stray_bytes = 4096;

/// Frames of one layer and rate, from one encoder. libavformat would take only the first one's
/// delay and length for all of them.
struct MpegRun {
    MpegHeader header{};
    MpegSummary summary{};
    std::int64_t begin = 0;
    std::int64_t end = 0;
    Frames frames = 0;
    std::int64_t junk_before = 0;
    std::int64_t junk_after = 0;
    bool has_junk = false;
    bool is_truncated = false;

    [[nodiscard]] bool is_whole() const { return frames >= summary.frames.value_or(0); }

    /// `lost` of those bytes are not zero. After all that a header counts, a few are no damage.
    void end_before(std::int64_t junk, std::int64_t lost) {
        if (!summary.frames || !is_whole() || lost > most_stray_bytes) junk_after = junk;
    }

    /// Without delay and padding.
    [[nodiscard]] Frames audio_frames() const {
        const bool has_end = is_whole() || (has_junk && !is_truncated);
        return std::max<Frames>(frames - summary.delay - (has_end ? summary.padding : 0), 0);
    }
};

std::vector<MpegRun> find_runs(InputFile& file) {
    std::vector<MpegRun> runs;
    MpegFrames frames{file, 0, find_end_tags(file, file.size().value_or(0)).start, false};
    while (const std::optional<MpegFrame> frame = frames.next()) {
        const MpegHeader& header = frame->header;
        const std::optional<MpegSummary> summary = MpegSummary::of(*frame);
        const std::int64_t end = frame->offset + header.bytes;
        MpegRun* run = runs.empty() ? nullptr : &runs.back();
        if (summary || !run || header.layer != run->header.layer ||
            header.rate != run->header.rate) {
            if (run) run->end_before(frame->junk_bytes, frames.lost_bytes());
            const bool starts_in_junk = !run && frames.lost_bytes() > most_stray_bytes;
            run = &runs.emplace_back(MpegRun{.header = header,
                                             .summary = summary.value_or(MpegSummary{}),
                                             .begin = summary ? end : frame->offset});
            if (starts_in_junk) run->junk_before = frame->junk_bytes;
        } else if (frame->junk_bytes > 0) {
            run->has_junk = true;
        }
        run->end = end;
        run->header.channels = std::max(run->header.channels, header.channels);
        if (!summary) run->frames += header.frames;
        // What follows is not what this header counted, so the padding is not at the end.
        if (run->frames > run->summary.frames.value_or(run->frames) + header.frames) {
            run->summary.padding = 0;
        }
    }
    if (runs.empty()) throw FileError{file.name(), "is damaged: it holds no MPEG audio"};
    MpegRun& last = runs.back();
    if (frames.lost_bytes() >= least_junk_bytes || !last.is_whole())
        last.junk_after = frames.lost_bytes();
    last.is_truncated = frames.is_truncated();
    return runs;
}

class MpegDemuxer final : public Demuxer {
public:
    MpegDemuxer(InputFile& file, const MpegRun& run)
        : run_{run}, frames_{file, run.begin, run.end, true} {
        facts.delay = run.summary.delay;
        facts.most_frames = run.audio_frames();
        // Encoders disagree on whether the header's own frame counts.
        const bool is_short = run.frames + run.header.frames < run.summary.frames.value_or(0);
        facts.is_truncated = run.is_truncated || (is_short && !run.has_junk);
    }

    void configure(AVCodecContext& codec) const override {
        constexpr AVCodecID layers[]{AV_CODEC_ID_MP1, AV_CODEC_ID_MP2, AV_CODEC_ID_MP3};
        codec.codec_type = AVMEDIA_TYPE_AUDIO;
        codec.codec_id = layers[run_.header.layer - 1];
    }

    bool read(AVPacket& packet, std::optional<std::string>& fault) override {
        const std::optional<MpegFrame> frame = frames_.next();
        const std::int64_t junk =
            frame ? frame->junk_bytes + std::exchange(run_.junk_before, 0) : run_.junk_after;
        if (junk > 0) fault = counted(junk, "byte") + " that are not audio";
        if (!frame) return false;
        fill_packet(packet, frame->bytes);
        return true;
    }

private:
    MpegRun run_;
    MpegFrames frames_;
};

}  // namespace

Streams mpeg_streams(InputFile& file) {
    std::vector<MpegRun> runs = find_runs(file);
    Streams streams{.count = runs.size()};
    AudioInfo& whole = streams.whole;
    for (const MpegRun& run : runs) {
        whole.rate = std::max<std::int64_t>(whole.rate, run.header.rate);
        whole.channels = std::max(whole.channels, run.header.channels);
    }
    Frames frames = 0;
    for (const MpegRun& run : runs) {
        frames += converted_frames(run.audio_frames(), run.header.rate, whole.rate);
        if (run.frames == 0) continue;
        whole.bitrate =
            std::max(whole.bitrate, 8 * (run.end - run.begin) * run.header.rate / run.frames);
    }
    whole.frames = frames;
    streams.open = [&file, runs = std::move(runs)](std::size_t index) {
        return std::make_unique<MpegDemuxer>(file, runs[index]);
    };
    return streams;
}

}  // namespace sincline::host
