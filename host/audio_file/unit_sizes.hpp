// The size of a chunk, box, page, packet or frame, from its first bytes.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <string_view>

namespace sincline::host {

/// Enough for any. Fewer are given at the end of a file.
inline constexpr std::size_t unit_head_bytes = 27 + 255;

/// It runs to the end of the file.
inline constexpr std::int64_t open_unit = -1;

/// 0 if they start no unit of this file, as the start of another does not. A unit that holds others
/// may count only its header.
using UnitSize = std::function<std::int64_t(std::string_view head)>;

/// For the units of one file in their order, from its `first` bytes on. Empty if the type, as
/// FFmpeg names it, has none.
[[nodiscard]] UnitSize unit_size_for(std::string_view type, std::string_view first);

/// Of WAV and AIFF, with no padding.
[[nodiscard]] UnitSize chunk_size(std::endian order);

[[nodiscard]] std::int64_t wave64_chunk_size(std::string_view head);
[[nodiscard]] std::int64_t caf_chunk_size(std::string_view head);
[[nodiscard]] std::int64_t flv_tag_size(std::string_view head);
[[nodiscard]] std::int64_t adts_frame_size(std::string_view head);
[[nodiscard]] std::int64_t ac3_frame_size(std::string_view head);
[[nodiscard]] std::int64_t dts_frame_size(std::string_view head);

}  // namespace sincline::host
