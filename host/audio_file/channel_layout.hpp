// Which loudspeaker each channel is for, and how to move channels into a file type's own order.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace sincline::host {

/// For each channel, its bit in a WAV channel mask, or 0 for a channel that has no loudspeaker.
using ChannelLayout = std::vector<std::uint32_t>;

/// For each channel of the output, which channel of the input it takes.
using ChannelOrder = std::vector<std::size_t>;

/// Empty for a mask that names no loudspeaker.
[[nodiscard]] ChannelLayout layout_from_mask(std::uint32_t mask, int channels);
[[nodiscard]] std::uint32_t mask_of(const ChannelLayout& layout);

/// `layout` in the only order that WAV can describe.
[[nodiscard]] ChannelLayout in_wav_order(ChannelLayout layout);

/// What FLAC, and Vorbis and Opus, mean by a number of channels. Empty above eight.
[[nodiscard]] ChannelLayout flac_layout(int channels);
[[nodiscard]] ChannelLayout vorbis_layout(int channels);

/// Nothing if the two are for different loudspeakers. A lone pair of surrounds matches whether
/// it is called side or back, as makers disagree on that.
[[nodiscard]] std::optional<ChannelOrder> find_order(const ChannelLayout& from,
                                                     const ChannelLayout& to);

/// To and from libsndfile's SF_CHANNEL_MAP_ codes. A map that makes no sense gives no layout.
[[nodiscard]] ChannelLayout layout_from_sndfile(const std::vector<int>& map);
[[nodiscard]] std::vector<int> to_sndfile_map(const ChannelLayout& layout);

}  // namespace sincline::host
