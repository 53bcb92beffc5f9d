// The filters that find the peak between two samples.
//
// Each is symmetric about the middle of that gap, or the sum of a symmetric and an antisymmetric
// part. So tap k takes the sum, or the difference, of the kth pair of samples from the middle.
#pragma once

#include <numbers>

namespace sincline::detail::dynamics {

/// The pairs of samples that they read.
inline constexpr int peak_reach = 16, meter_reach = 6;

struct PeakTaps {
    // A Kaiser-windowed sinc, flat to 0.45 of the rate: at the middle, and a quarter to either
    // side.
    float middle[peak_reach]{}, even[peak_reach]{}, odd[peak_reach]{};
    /// What lies above that cannot be interpolated in so short a time. This passes it.
    float edge[peak_reach]{};
    /// The meter of ITU-R BS.1770, annex 2, which reads some tones 0.22 dB high.
    float meter_even[2][meter_reach]{}, meter_odd[2][meter_reach]{};
};

consteval PeakTaps design_peak_taps() {
    const auto window = [](double t) {
        const auto bessel = [](double square) {
            double sum = 1, term = 1;
            for (int k = 1; k < 20; ++k) sum += term *= square / (4 * k * k);
            return sum;
        };
        constexpr double beta = 5;
        return bessel(beta * beta * (1 - t * t / (peak_reach * peak_reach))) / bessel(beta * beta);
    };
    PeakTaps taps;
    double window_sum = 0;
    for (int k = 0; k < peak_reach; ++k) window_sum += 2 * window(k + 0.5);
    for (int k = 0; k < peak_reach; ++k) {
        const double sign = k % 2 == 0 ? 1 : -1;
        const auto tap = [&](double t) { return sign * window(t) / (std::numbers::pi * t); };
        const double near = tap(k + 0.25), far = tap(k + 0.75);
        taps.middle[k] = static_cast<float>(tap(k + 0.5));
        taps.even[k] = static_cast<float>((near + far) * std::numbers::sqrt2 / 4);
        taps.odd[k] = static_cast<float>((near - far) * std::numbers::sqrt2 / 4);
        taps.edge[k] = static_cast<float>(sign * window(k + 0.5) / window_sum);
    }
    // In 8,192ths. Its other two phases are these reversed.
    constexpr int meter[2][2 * meter_reach] = {
        {14, 90, -161, 272, -487, 1125, 7964, -838, 390, -218, 122, -68},
        {-239, 240, -424, 730, -1364, 3810, 6388, -1641, 832, -477, 271, -155}};
    for (int phase = 0; phase < 2; ++phase) {
        for (int k = 0; k < meter_reach; ++k) {
            const int before = meter[phase][meter_reach - 1 - k],
                      after = meter[phase][meter_reach + k];
            taps.meter_even[phase][k] = static_cast<float>(before + after) / 16'384;
            taps.meter_odd[phase][k] = static_cast<float>(before - after) / 16'384;
        }
    }
    return taps;
}

}  // namespace sincline::detail::dynamics
