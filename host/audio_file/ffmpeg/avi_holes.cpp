#include "host/audio_file/ffmpeg/avi_holes.hpp"

#include <cmath>

namespace sincline::host {

AviHoles::AviHoles(InputFile& file, AVStream& stream)
    : file_{file}, stream_{stream}, entries_{av().avformat_index_get_entries_count(&stream)} {}

bool AviHoles::restamp(AVPacket& packet) {
    const double lost_before = lost_ticks_;
    for (; next_ + 1 < entries_; ++next_) {
        const AVIndexEntry chunk = *av().avformat_index_get_entry(&stream_, next_);
        if (chunk.pos >= packet.pos) break;
        if (chunk.pos < 0 || file_.peek(chunk.pos + 2, 2) == "wb") continue;
        // At a constant bit rate, the index counts bytes.
        const auto span = static_cast<double>(
            av().avformat_index_get_entry(&stream_, next_ + 1)->timestamp - chunk.timestamp);
        const auto bits_a_tick =
            static_cast<double>(stream_.codecpar->bit_rate) * av_q2d(stream_.time_base);
        lost_ticks_ += span == chunk.size && bits_a_tick > 0 ? 8 * span / bits_a_tick : span;
    }
    if (packet.pts != AV_NOPTS_VALUE && lost_ticks_ > 0 && lost_ticks_ < 1e15)
        packet.pts += std::llround(lost_ticks_);
    return lost_ticks_ > lost_before;
}

}  // namespace sincline::host
