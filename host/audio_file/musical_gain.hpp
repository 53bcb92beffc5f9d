// How loud an impulse response is.
#pragma once

#include <cstdint>
#include <span>

namespace sincline::host {

/// About how much louder interleaved taps make music, within 60 dB. Their channels are summed into
/// `outputs`.
[[nodiscard]] double musical_gain_db(std::span<const float> taps, int channels, int outputs,
                                     std::int64_t rate);

}  // namespace sincline::host
