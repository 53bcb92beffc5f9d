// Turns a filter into the one with the same magnitude and the least delay.
#pragma once

#include <vector>

namespace sincline::detail {

/// [control] The taps are symmetric, and their count is odd. The result has the same length, and
/// the magnitude sqrt(|H|^2 + floor^2).
///
/// The floor lifts the stopband's zeros off the unit circle. The cepstrum then dies away fast
/// enough to reach -180 dB, and the factor is still exactly as long as the original.
[[nodiscard]] std::vector<double> minimum_phase(const std::vector<double>& taps, double floor);

}  // namespace sincline::detail
