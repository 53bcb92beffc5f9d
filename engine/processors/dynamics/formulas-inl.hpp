// The arithmetic for each frame, written once for the CPU's vectors and a GPU's threads.
//
// It is included within a namespace, which has `Floats` and its operators; all(), mul_add(),
// larger(), smaller(), magnitude(), with_sign(), quotient(), log2_of() and exp2_of(); and
// SINCLINE_FORMULA.

/// What a lowpass with that time constant moves by in a frame.
SINCLINE_FORMULA Floats share_of(Floats ms, std::int32_t rate) {
    return all(1) / larger(mul_add(ms, all(rate * 1e-3F), all(0.5F)), all(1));
}

/// A step of a lowpass that never falls below `floor`. It keeps the share that it moves by, since
/// one minus that is too near 1 for a float.
struct Approach {
    Floats share, pull, floor;

    template <class T>
    SINCLINE_FORMULA T operator()(T value) const {
        return larger(mul_add(value, all(1) - T{share}, T{pull}), T{floor});
    }

    SINCLINE_FORMULA Approach then(const Approach& next) const {
        const Floats kept = all(1) - next.share;
        return {mul_add(share, kept, next.share), mul_add(pull, kept, next.pull), next(floor)};
    }
};

/// The compressor's parameters at a frame. It releases first and then attacks, so that the attack
/// sees the peaks of a wave, and not its mean.
struct CompressorSettings {
    Floats knee_start, knee, knee_curve, slope, attack, release;

    template <class Read>
    SINCLINE_FORMULA static CompressorSettings of(Read parameter, std::int32_t rate) {
        const Floats ratio = parameter(1), width = parameter(2);
        return {mul_add(width, all(-0.5F), parameter(0)),
                width,
                all(0.5F) / larger(width, all(1e-6F)),
                (ratio - all(1)) / ratio,
                share_of(parameter(3), rate),
                share_of(parameter(4), rate)};
    }

    /// In dB.
    SINCLINE_FORMULA Floats reduction(Floats level) const {
        const Floats db = log2_of(larger(level, all(1e-10F))) * all(db_per_octave);
        const Floats over = larger(db - knee_start, all(0)), within = smaller(over, knee);
        return slope * mul_add(within * within, knee_curve, over - within);
    }

    SINCLINE_FORMULA Approach release_step(Floats level) const {
        const Floats wanted = reduction(level);
        return {release, release * (wanted - all(release_overshoot_db)), wanted};
    }

    SINCLINE_FORMULA Approach attack_step(Floats released) const {
        return {attack, attack * released, all(0)};
    }
};

SINCLINE_FORMULA Floats gain_of(Floats reduction_db) {
    return exp2_of(reduction_db * all(-1 / db_per_octave));
}

/// Of the parabola through three points: the size of its vertex, or of the end nearer to that.
SINCLINE_FORMULA Floats parabola_peak(Floats before, Floats middle, Floats after) {
    const Floats slope = magnitude(after - before) * all(0.5F);
    const Floats bend = mul_add(before + after, all(-0.5F), middle), size = magnitude(bend);
    const Floats t = quotient(slope, larger(larger(size + size, slope), all(1e-30F)));
    return magnitude(middle + with_sign(t * (slope - t * size), bend));
}

/// A true peak is taken to be the sum of the two, each at its largest in a segment.
struct Peaks {
    Floats wave, edge;

    /// Takes in the gap from sample(0) to sample(1).
    template <class Read>
    SINCLINE_FORMULA void add(Read sample) {
        constexpr PeakTaps taps = design_peak_taps();
        Floats middle = all(0), even = all(0), odd = all(0), above = all(0);
        Floats meter_even[2] = {all(0), all(0)}, meter_odd[2] = {all(0), all(0)};
        SINCLINE_UNROLL
        for (int k = peak_reach - 1; k >= 0; --k) {
            const Floats before = sample(-k), after = sample(1 + k);
            const Floats sum = before + after, difference = before - after;
            middle = mul_add(sum, all(taps.middle[k]), middle);
            even = mul_add(sum, all(taps.even[k]), even);
            odd = mul_add(difference, all(taps.odd[k]), odd);
            above = mul_add(difference, all(taps.edge[k]), above);
            for (int p = 0; p < 2 && k < meter_reach; ++p) {
                meter_even[p] = mul_add(sum, all(taps.meter_even[p][k]), meter_even[p]);
                meter_odd[p] = mul_add(difference, all(taps.meter_odd[p][k]), meter_odd[p]);
            }
        }
        const Floats metered = larger(magnitude(meter_even[0]) + magnitude(meter_odd[0]),
                                      magnitude(meter_even[1]) + magnitude(meter_odd[1]));
        const Floats between = larger(parabola_peak(sample(0), even + odd, middle),
                                      parabola_peak(middle, even - odd, sample(1)));
        wave = larger(larger(wave, magnitude(sample(0))), larger(metered, between));
        edge = larger(edge, magnitude(above));
    }
};

/// `index` counts the frames of the segment.
SINCLINE_FORMULA Floats spline_gain(const Spline& spline, Floats index, int segment) {
    const Floats t = (index + all(0.5F)) * all(1.0F / segment);
    return mul_add(mul_add(t, all(spline.square), all(spline.linear)), t, all(spline.constant));
}
