#include "host/audio_file/audio_info.hpp"

#include "host/audio_file/bytes.hpp"
#include "host/audio_file/wav_markers.hpp"

#include <utility>

namespace sincline::host {

AudioInfo at_rate(AudioInfo info, std::int64_t rate) {
    if (info.frames) info.frames = converted_frames(*info.frames, info.rate, rate);
    info.likely_frames = converted_frames(info.likely_frames, info.rate, rate);

    // A Broadcast WAV file counts the time of its first sample in frames since midnight.
    constexpr std::size_t time_offset = 338;
    const auto bext = info.wav_chunks.find("bext");
    if (bext != info.wav_chunks.end() && bext->second.size() >= time_offset + 8) {
        const std::uint64_t time = load(bext->second, time_offset, 8);
        if (time < 1ULL << 48) {
            const Frames scaled = converted_frames(static_cast<Frames>(time), info.rate, rate);
            bext->second.replace(time_offset, 8, little_endian(scaled, 8));
        }
    }
    const std::int64_t old_rate = std::exchange(info.rate, rate);
    scale_markers(info, static_cast<double>(rate) / static_cast<double>(old_rate));
    set_ixml_rate(info, old_rate);
    return info;
}

}  // namespace sincline::host
