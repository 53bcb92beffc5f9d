#include "host/audio_file/ffmpeg/batch_decoder.hpp"

#include <algorithm>

namespace sincline::host {
namespace {

struct ReadPacket {
    FfmpegPtr<AVPacket> packet;  ///< Null at the end.
    std::optional<std::string> fault{};
};

std::vector<BatchDecoder::Item> decode_batch(AVCodecContext& codec,
                                             const std::vector<ReadPacket>& packets) {
    std::vector<BatchDecoder::Item> items;
    const auto goes_well = [&](int status) {
        std::optional<std::string> fault = take_logged_error();
        if (!fault && status < 0 && status != AVERROR(EAGAIN)) fault = ffmpeg_error(status);
        if (fault) items.push_back({.fault = *fault});
        return status >= 0;
    };
    for (const auto& [packet, fault] : packets) {
        if (fault) items.push_back({.fault = *fault});
        if (!packet || !goes_well(send_packet(codec, packet.get()))) continue;
        for (;;) {
            auto frame = owned(av().av_frame_alloc());
            if (!goes_well(av().avcodec_receive_frame(&codec, frame.get()))) break;
            items.push_back({.frame = std::move(frame)});
        }
    }
    return items;
}

}  // namespace

std::optional<std::vector<BatchDecoder::Item>> BatchDecoder::next() {
    while (!has_read_all_ && batches_.size() < codecs_.size()) start_batch();
    if (batches_.empty()) return std::nullopt;
    std::vector<Item> items = batches_.front().get();
    batches_.pop_front();
    if (!has_read_all_) start_batch();
    return items;
}

void BatchDecoder::start_batch() {
    // A few milliseconds of work. A packet that gives no length may have the longest.
    constexpr std::int64_t batch_frames = 1 << 16, longest_frames = 1 << 16, least_frames = 256;
    std::vector<ReadPacket> packets;
    for (std::int64_t frames = 0; frames < batch_frames && !has_read_all_;) {
        ReadPacket& read = packets.emplace_back(ReadPacket{owned(av().av_packet_alloc())});
        has_read_all_ = !demuxer_.read(*read.packet, read.fault);
        const std::int64_t duration = read.packet->duration;
        frames += duration > 0 ? std::max(duration, least_frames) : longest_frames;
        if (has_read_all_) read.packet.reset();
    }
    AVCodecContext& codec = *codecs_[started_++ % codecs_.size()];
    // Where no thread can be started, next() does the work.
    const auto held = std::make_shared<std::vector<ReadPacket>>(std::move(packets));
    batches_.push_back(std::async([&codec, held] { return decode_batch(codec, *held); }));
}

}  // namespace sincline::host
