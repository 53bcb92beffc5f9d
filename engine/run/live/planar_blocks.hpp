// Moves a block of planar floats in one pass each way. With thousands of channels, a block's time
// is spent waiting for memory.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "engine/core/ring.hpp"

namespace sincline::detail {

/// [audio] As write() to each ring. It gives nothing and does nothing unless all is planar floats.
/// With `past_cache`, the stores neither fetch their lines nor keep them.
[[nodiscard]] std::optional<std::int64_t> write_both(const Ring& first, const Ring& second,
                                                     Frames position, const ConstAudioView& from,
                                                     bool past_cache) noexcept;

/// A constant for each channel: `level` times its gain. With no gains there is none.
struct ChannelOffsets {
    double level = 0;
    std::span<const float> gains{};
};

/// [audio] As read(), and adds the offsets. Unless `last` is empty, it gets each channel's last
/// sample without them. It gives false and does nothing unless all is planar floats.
[[nodiscard]] bool read_with_offsets(const Ring& ring, Frames position, const AudioView& to,
                                     const ChannelOffsets& offsets,
                                     std::span<double> last) noexcept;

}  // namespace sincline::detail
