#include "host/audio_file/channel_layout.hpp"

#include <sndfile.h>

#include <algorithm>
#include <array>
#include <bit>

namespace sincline::host {
namespace {

constexpr std::uint32_t left = 0x1;
constexpr std::uint32_t right = 0x2;
constexpr std::uint32_t centre = 0x4;
constexpr std::uint32_t lfe = 0x8;
constexpr std::uint32_t back_left = 0x10;
constexpr std::uint32_t back_right = 0x20;
constexpr std::uint32_t back_centre = 0x100;
constexpr std::uint32_t side_left = 0x200;
constexpr std::uint32_t side_right = 0x400;

/// By bit of the mask.
constexpr std::array<int, 18> sndfile_speakers{
    SF_CHANNEL_MAP_LEFT,
    SF_CHANNEL_MAP_RIGHT,
    SF_CHANNEL_MAP_CENTER,
    SF_CHANNEL_MAP_LFE,
    SF_CHANNEL_MAP_REAR_LEFT,
    SF_CHANNEL_MAP_REAR_RIGHT,
    SF_CHANNEL_MAP_FRONT_LEFT_OF_CENTER,
    SF_CHANNEL_MAP_FRONT_RIGHT_OF_CENTER,
    SF_CHANNEL_MAP_REAR_CENTER,
    SF_CHANNEL_MAP_SIDE_LEFT,
    SF_CHANNEL_MAP_SIDE_RIGHT,
    SF_CHANNEL_MAP_TOP_CENTER,
    SF_CHANNEL_MAP_TOP_FRONT_LEFT,
    SF_CHANNEL_MAP_TOP_FRONT_CENTER,
    SF_CHANNEL_MAP_TOP_FRONT_RIGHT,
    SF_CHANNEL_MAP_TOP_REAR_LEFT,
    SF_CHANNEL_MAP_TOP_REAR_CENTER,
    SF_CHANNEL_MAP_TOP_REAR_RIGHT,
};

std::uint32_t speaker_of(int code) {
    if (code == SF_CHANNEL_MAP_FRONT_LEFT) return left;
    if (code == SF_CHANNEL_MAP_FRONT_RIGHT) return right;
    if (code == SF_CHANNEL_MAP_FRONT_CENTER || code == SF_CHANNEL_MAP_MONO) return centre;
    const auto found = std::ranges::find(sndfile_speakers, code);
    return found == sndfile_speakers.end() ? 0 : 1U << (found - sndfile_speakers.begin());
}

ChannelLayout with_surrounds_at_back(ChannelLayout layout) {
    if ((mask_of(layout) & (back_left | back_right)) == 0) {
        std::ranges::replace(layout, side_left, back_left);
        std::ranges::replace(layout, side_right, back_right);
    }
    return layout;
}

}  // namespace

ChannelLayout layout_from_mask(std::uint32_t mask, int channels) {
    ChannelLayout layout;
    for (std::size_t bit = 0; bit < sndfile_speakers.size(); ++bit) {
        if ((mask >> bit & 1) != 0) layout.push_back(1U << bit);
    }
    if (!layout.empty()) layout.resize(static_cast<std::size_t>(channels));
    return layout;
}

std::uint32_t mask_of(const ChannelLayout& layout) {
    std::uint32_t mask = 0;
    for (const std::uint32_t speaker : layout) mask |= speaker;
    return mask;
}

ChannelLayout in_wav_order(ChannelLayout layout) {
    // The subtraction wraps 0 round to the end.
    std::ranges::sort(layout, {}, [](std::uint32_t speaker) { return speaker - 1; });
    return layout;
}

ChannelLayout flac_layout(int channels) {
    return in_wav_order(vorbis_layout(channels));
}

ChannelLayout vorbis_layout(int channels) {
    switch (channels) {
        case 1:
            return {centre};
        case 2:
            return {left, right};
        case 3:
            return {left, centre, right};
        case 4:
            return {left, right, back_left, back_right};
        case 5:
            return {left, centre, right, back_left, back_right};
        case 6:
            return {left, centre, right, back_left, back_right, lfe};
        case 7:
            return {left, centre, right, side_left, side_right, back_centre, lfe};
        case 8:
            return {left, centre, right, side_left, side_right, back_left, back_right, lfe};
        default:
            return {};
    }
}

std::optional<ChannelOrder> find_order(const ChannelLayout& from, const ChannelLayout& to) {
    if (from.size() != to.size()) return std::nullopt;
    constexpr std::uint32_t taken = ~0U;
    ChannelLayout sources = with_surrounds_at_back(from);
    ChannelOrder order;
    for (const std::uint32_t speaker : with_surrounds_at_back(to)) {
        const auto found = std::ranges::find(sources, speaker);
        if (found == sources.end()) return std::nullopt;
        *found = taken;
        order.push_back(static_cast<std::size_t>(found - sources.begin()));
    }
    return order;
}

ChannelLayout layout_from_sndfile(const std::vector<int>& map) {
    ChannelLayout layout(map.size());
    std::ranges::transform(map, layout.begin(), speaker_of);
    if (std::popcount(mask_of(layout)) != std::ssize(layout)) layout.clear();
    return layout;
}

std::vector<int> to_sndfile_map(const ChannelLayout& layout) {
    if (layout == ChannelLayout{centre}) return {SF_CHANNEL_MAP_MONO};
    std::vector<int> map(layout.size());
    std::ranges::transform(layout, map.begin(), [](std::uint32_t speaker) -> int {
        if (speaker == 0) return SF_CHANNEL_MAP_INVALID;
        return sndfile_speakers[static_cast<std::size_t>(std::countr_zero(speaker))];
    });
    return map;
}

}  // namespace sincline::host
