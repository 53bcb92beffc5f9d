#include "host/audio_file/bitrate.hpp"

#include <sndfile.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace sincline::host {
namespace {

struct VorbisStep {
    double quality;
    double kilobits;  ///< For each channel.
};

/// libvorbis's nominal rates, between which it interpolates. libsndfile sets only the quality.
std::vector<VorbisStep> vorbis_steps(const AudioInfo& info) {
    const bool is_stereo = info.channels == 2;
    const auto in_tenths = [](std::initializer_list<double> kilobits) {
        std::vector<VorbisStep> steps;
        for (const double each : kilobits)
            steps.push_back({static_cast<double>(steps.size()) / 10, each});
        return steps;
    };
    if (info.rate >= 40'000) {
        if (info.channels == 6) return in_tenths({20, 28, 38, 46, 54, 75, 96, 120, 140, 180, 240});
        return is_stereo ? in_tenths({32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 250})
                         : in_tenths({48, 60, 70, 80, 86, 96, 110, 120, 140, 160, 240});
    }
    if (info.rate >= 26'000) {
        return is_stereo ? in_tenths({28, 35, 45, 56, 60, 75, 90, 100, 115, 150, 190})
                         : in_tenths({42, 48, 64, 72, 78, 92, 110, 120, 140, 160, 190});
    }
    if (info.rate >= 15'000)
        return {{0, is_stereo ? 18.0 : 24.0}, {0.5, is_stereo ? 44.0 : 50.0}, {1, 86}};
    return {{0, is_stereo ? 11.0 : 17.0}, {1, info.rate >= 9'000 ? 44.0 : 32.0}};
}

/// The standard rates from `least` on.
std::int64_t next_mp3_bitrate(std::int64_t least, std::int64_t rate) {
    for (const int kilobits :
         {8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 192, 224, 256}) {
        // An average over frames is a little off the rate that they were made at.
        if (1020 * kilobits >= least && (kilobits != 144 || rate < 32'000)) return 1000 * kilobits;
    }
    return 320'000;
}

}  // namespace

BitrateRange bitrate_range(const FileType& type, const AudioInfo& info) {
    const std::int64_t channels = info.channels;
    if (type.codec == SF_FORMAT_MPEG_LAYER_III) {
        if (info.rate >= 32'000) return {32'000, 320'000};
        return {8'000, info.rate >= 16'000 ? 160'000 : 64'000};
    }
    if (type.codec == SF_FORMAT_OPUS) return {6'000 * channels, 256'000 * channels};
    // An AAC frame of 1,024 holds 6,144 bits.
    if (type.is_m4a()) return {8'000 * channels, 6 * info.rate * channels};
    const std::vector<VorbisStep> steps = vorbis_steps(info);
    return {std::llround(1000 * steps.front().kilobits) * channels,
            std::llround(1000 * steps.back().kilobits) * channels};
}

std::int64_t default_bitrate(const FileType& type, const AudioInfo& info) {
    // For each channel at 44.1 kHz. Half the band still takes most of that.
    const double full_band = type.codec == SF_FORMAT_OPUS     ? 96e3
                             : type.codec == SF_FORMAT_VORBIS ? 112e3
                                                              : 128e3;
    const double share = std::sqrt(std::min(static_cast<double>(info.rate) / 44'100, 1.0));
    const std::int64_t transparent = std::llround(full_band * share * info.channels);
    const BitrateRange range = bitrate_range(type, info);
    return std::clamp(std::max(transparent, info.bitrate), range.least, range.most);
}

double compression_level(const FileType& type, const AudioInfo& info) {
    if (type.codec == SF_FORMAT_VORBIS) {
        const std::vector<VorbisStep> steps = vorbis_steps(info);
        const double kilobits = static_cast<double>(info.bitrate) / 1000 / info.channels;
        const auto high = std::ranges::lower_bound(steps.begin() + 1, steps.end() - 1, kilobits, {},
                                                   &VorbisStep::kilobits);
        const VorbisStep& low = *(high - 1);
        const double part = (kilobits - low.kilobits) / (high->kilobits - low.kilobits);
        return std::clamp(1 - std::lerp(low.quality, high->quality, part), 0.0, 1.0);
    }
    // For the other two, the level runs evenly from the most to the least.
    const BitrateRange range = bitrate_range(type, info);
    const std::int64_t bitrate =
        type.codec == SF_FORMAT_OPUS ? info.bitrate : next_mp3_bitrate(info.bitrate, info.rate);
    // libsndfile rounds MP3's down to whole kilobits, and refuses a level of 1.
    return std::max(static_cast<double>(range.most - bitrate - 100), 0.0) /
           static_cast<double>(range.most - range.least);
}

double mp3_input_gain(const AudioInfo& info) {
    const std::int64_t kilobits = next_mp3_bitrate(info.bitrate, info.rate) / 1000;
    return 1 / (kilobits <= 160 ? 0.95 : kilobits == 192 ? 0.97 : kilobits == 224 ? 0.98 : 1);
}

}  // namespace sincline::host
