// Cuts the pre-ring off a resampled response, so that it fits a convolver's latency.
#pragma once

#include <sincline/audio_view.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace sincline::detail {

/// A plain cut colours a response that begins abruptly, as a minimum-phase cabinet does. The first
/// taps that remain then make up for it below 18 kHz, at the price of some error above.
///
/// All calls are [control], and any number of threads may make them at once.
class PreRingCutter {
public:
    PreRingCutter(std::int64_t from_rate, std::int64_t to_rate, Frames cut);

    /// `out` gets all but the first `cut` taps. Returns whether its error is under -60 dB up to
    /// 18 kHz, and under -20 dB up to 22 kHz. Below a rate of 44.1 kHz, those fall in proportion.
    [[nodiscard]] bool run(std::span<const float> taps, std::span<float> out) const;

private:
    Frames cut_;
    std::vector<double> band_, audible_;  // the autocorrelations of those two bands
};

}  // namespace sincline::detail
