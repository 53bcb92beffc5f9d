// A filter's arithmetic on a GPU, where doubles are slow or absent. A plain float's rounding would
// detune a high Q, and lose the tiny steps of a low frequency. So both the coefficients and the
// state keep what rounding took from them. This file is both C++ and OpenCL C, and follows
// section.h and state.h.

/// What an integrator gains from the band's and from one other value.
struct Weights {
    float band, other, band_rest, other_rest;
};

/// As Section. The other value is the input, less the low integrator.
struct FloatSection {
    struct Weights to_band, to_low;
    float from_input, from_band, from_low, unused;
};

FILTER_FUNCTION struct Weights weights_of(real band, real other) {
    const struct Weights weights = {(float)band, (float)other, (float)(band - (float)band),
                                    (float)(other - (float)other)};
    return weights;
}

FILTER_FUNCTION struct FloatSection in_floats(struct Section exact) {
    const struct FloatSection section = {weights_of(exact.band_band, exact.band_input),
                                         weights_of(exact.low_band, exact.low_input),
                                         (float)exact.from_input,
                                         (float)exact.from_band,
                                         (float)exact.from_low,
                                         0};
    return section;
}

/// A float, and what rounding took from it.
struct Split {
    float near, rest;
};

FILTER_FUNCTION struct Split band_of(struct Integrators state) {
    const struct Split band = {state.band, state.band_rest};
    return band;
}

FILTER_FUNCTION struct Split low_of(struct Integrators state) {
    const struct Split low = {state.low, state.low_rest};
    return low;
}

FILTER_FUNCTION struct Split exact_sum(float a, float b) {
    const float near = a + b, of_b = near - a;
    const struct Split sum = {near, (a - (near - of_b)) + (b - of_b)};
    return sum;
}

FILTER_FUNCTION struct Split split_product(float weight, float weight_rest, struct Split value) {
    const float near = weight * value.near;
    const float rest = FILTER_MAD(weight_rest, value.near, FILTER_MAD(weight, value.near, -near));
    const struct Split product = {near, FILTER_MAD(weight, value.rest, rest)};
    return product;
}

FILTER_FUNCTION struct Split weighed_sum(struct Weights weights, struct Split band,
                                         struct Split other, struct Split added) {
    const struct Split first = split_product(weights.band, weights.band_rest, band),
                       second = split_product(weights.other, weights.other_rest, other);
    const struct Split some = exact_sum(first.near, added.near),
                       all = exact_sum(some.near, second.near);
    return exact_sum(all.near, ((first.rest + added.rest) + (some.rest + second.rest)) + all.rest);
}

FILTER_FUNCTION struct Integrators weighed_sums(struct Weights to_band, struct Weights to_low,
                                                struct Split band, struct Split other,
                                                struct Integrators added) {
    const struct Split next_band = weighed_sum(to_band, band, other, band_of(added)),
                       next_low = weighed_sum(to_low, band, other, low_of(added));
    const struct Integrators next = {next_band.near, next_low.near, next_band.rest, next_low.rest};
    return next;
}

FILTER_FUNCTION float output_of(struct FloatSection section, struct Integrators state, float x) {
    return FILTER_MAD(section.from_band, state.band,
                      FILTER_MAD(section.from_low, state.low, section.from_input * x));
}

FILTER_FUNCTION struct Integrators after_frame(struct FloatSection section,
                                               struct Integrators state, float x) {
    struct Split other = exact_sum(x, -state.low);
    other.rest -= state.low_rest;
    return weighed_sums(section.to_band, section.to_low, band_of(state), other, state);
}

FILTER_FUNCTION struct Integrators settled_on(float x) {
    const struct Integrators state = {0, x, 0, 0};
    return state;
}

/// Live, for the multiples of live_check_frames. Only minutes of huge input can overflow a state.
FILTER_FUNCTION struct Integrators finite_or_silent(struct Integrators state) {
    const float sum = state.band + state.low + state.band_rest + state.low_rest;
    return sum * 0 == 0 ? state : settled_on(0);
}

enum { live_check_frames = 32 };  // NOLINT(performance-enum-size)
