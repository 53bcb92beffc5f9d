// A filter's coefficients. This file is both C++ and OpenCL C: whoever includes it gives the type
// `real`, its exp2(), tan() and fmin(), and FILTER_FUNCTION.
//
// Every kind is a state-variable filter with trapezoidal integrators. That is the bilinear
// transform of the Cookbook's analogue prototypes, so the responses are the same. But its state
// cannot grow, however the coefficients move, and it loses no precision at low frequencies.

/// As FilterKind.
enum SectionKind {  // NOLINT(performance-enum-size)
    section_lowpass,
    section_highpass,
    section_bandpass,
    section_notch,
    section_peak,
    section_lowshelf,
    section_highshelf,
    section_lowpass1,
    section_highpass1
};

/// A frame x gives the output from_input * x + from_band * band + from_low * low. Then, with
/// e = x - low, `band` grows by band_band * band + band_input * e, and `low` likewise.
struct Section {
    real band_band, band_input, low_band, low_input;
    real from_input, from_band, from_low;
};

/// The prewarped frequency, so many octaves above `cycles` a frame. Rounding must not take it
/// past Nyquist.
FILTER_FUNCTION real prewarped(real cycles, real octaves) {
    return tan((real)3.141592653589793 * fmin(cycles * exp2(octaves), (real)0.499999));
}

/// The fourth root of a gain.
FILTER_FUNCTION real root_of_gain(real db) {
    return exp2(db * (real)(3.321928094887362 / 80));
}

FILTER_FUNCTION struct Section section_of(int kind, real g, real q, real root) {
    const real a = root * root;
    // How much it passes below, at and above its frequency.
    real low = 1, band = 0, high = 1;
    if (kind == section_lowpass || kind == section_lowpass1) high = 0;
    if (kind == section_highpass || kind == section_highpass1) low = 0;
    if (kind == section_bandpass) low = 0, band = 1, high = 0;
    if (kind == section_peak) band = a * a, q *= a;
    if (kind == section_lowshelf) low = a * a, band = a, g /= root;
    if (kind == section_highshelf) band = a, high = a * a, g *= root;
    if (kind >= section_lowpass1) {
        const real h = 1 / (1 + g);
        const struct Section first = {
            0, 0, 0, 2 * g * h, (low * g + high) * h, 0, (low - high) * h};
        return first;
    }
    const real k = 1 / q, h = 1 / (1 + g * (g + k));
    const struct Section second = {-2 * g * (g + k) * h,
                                   2 * g * h,
                                   2 * g * h,
                                   2 * g * g * h,
                                   (low * g * g + band * k * g + high) * h,
                                   (low * g + band * k - high * (g + k)) * h,
                                   (low * (1 + g * k) - band * k * g - high) * h};
    return second;
}
