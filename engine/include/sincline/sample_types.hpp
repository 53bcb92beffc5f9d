// Converts between samples of any type and the floats that streams take, as batches do.
#pragma once

#include <sincline/array.hpp>

namespace sincline {

/// [audio] Fills `to` from as many frames of `from`, which lies on the host. `to` has a frame
/// stride of 1, and a channel for each row or else one, which gets their mean.
[[nodiscard]] Status decode_samples(const ArrayView& from, AudioView to) noexcept;

/// [audio] Writes `from`, which has a frame stride of 1, as `type`. Sample (c, f) becomes number
/// `c * row_stride + f * frame_stride` from `to`. Integers saturate, without dither.
[[nodiscard]] Status encode_samples(ConstAudioView from, void* to, SampleType type,
                                    std::ptrdiff_t row_stride,
                                    std::ptrdiff_t frame_stride) noexcept;

}  // namespace sincline
