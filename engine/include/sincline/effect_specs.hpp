// The settings of filters and dynamics. Each float is a parameter too, under the same name.
#pragma once

#include <cstdint>

namespace sincline {

/// Those of the Audio EQ Cookbook, and then two of first order.
enum class FilterKind : std::uint8_t {
    lowpass,
    highpass,
    bandpass,  ///< With a peak gain of 0 dB.
    notch,
    peak,
    lowshelf,
    highshelf,
    lowpass1,
    highpass1,
};

struct FilterSpec {
    FilterKind kind = FilterKind::lowpass;
    float hz = 1000;    ///< From 1 to below half the rate.
    float q = 0.7071F;  ///< From 0.025 to 100.
    float db = 0;       ///< Of a peak or a shelf: from -60 to 60.

    friend bool operator==(const FilterSpec&, const FilterSpec&) = default;
};

struct GateSpec {
    float threshold_db = -60;  ///< It opens above this: from -120 to 0.
    float hysteresis_db = 6;   ///< It closes so far below that: from 0 to 40.
    float attack_ms = 1;       ///< From 0 to 1,000.
    float hold_ms = 50;        ///< From 0 to 5,000.
    float release_ms = 100;    ///< From 0 to 5,000.

    friend bool operator==(const GateSpec&, const GateSpec&) = default;
};

struct CompressorSpec {
    float threshold_db = -20;  ///< From -120 to 24.
    float ratio = 4;           ///< From 1 to 1,000.
    float knee_db = 6;         ///< Its width: from 0 to 48.
    float attack_ms = 10;      ///< From 0 to 1,000.
    float release_ms = 100;    ///< From 0 to 5,000.

    friend bool operator==(const CompressorSpec&, const CompressorSpec&) = default;
};

struct LimiterSpec {
    float ceiling_db = -1;   ///< Of true peaks: from -60 to 24.
    float release_ms = 100;  ///< From 1 to 5,000.

    friend bool operator==(const LimiterSpec&, const LimiterSpec&) = default;
};

}  // namespace sincline
