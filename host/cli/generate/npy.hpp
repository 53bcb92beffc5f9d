// Mel frames as NumPy saves them.
#pragma once

#include <string_view>
#include <vector>

namespace sincline::host {

/// Frame after frame. The array is float32 or float64, in either byte order, with the shape
/// (frames, bands) or (bands, frames) after any axes of length 1. Throws FormatError.
[[nodiscard]] std::vector<float> parse_mel_npy(std::string_view file, int bands);

}  // namespace sincline::host
