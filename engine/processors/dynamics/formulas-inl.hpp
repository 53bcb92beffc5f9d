// The arithmetic for each frame, written once for the CPU's vectors and a GPU's threads.
//
// It is included within a namespace, which has `Floats` and its operators; all(), load(),
// mul_add(), larger(), smaller(), magnitude(), with_sign(), rough_inverse(), log2_of() and
// exp2_of(); and SINCLINE_FORMULA. mul_add() and larger() also take doubles.

/// What a lowpass with that time constant moves by in each step, at so many steps a second.
SINCLINE_FORMULA Floats share_of(Floats ms, float rate) {
    return all(1) / larger(mul_add(ms, all(rate * 1e-3F), all(0.5F)), all(1));
}

SINCLINE_FORMULA Floats decibels(Floats level) {
    return log2_of(larger(level, all(1e-10F))) * all(db_per_octave);
}

/// A step of a lowpass that never falls below `floor`. It keeps the share that it moves by, since
/// one minus that is too near 1 for a float.
struct Approach {
    Floats share, pull, floor;

    SINCLINE_FORMULA Floats operator()(Floats value) const {
        return larger(mul_add(value, all(1) - share, pull), floor);
    }

    SINCLINE_FORMULA Approach then(const Approach& next) const {
        const Floats kept = all(1) - next.share;
        return {mul_add(share, kept, next.share), mul_add(pull, kept, next.pull), next(floor)};
    }
};

/// The same, for a value that goes on for ever. No floor is negative.
struct ExactApproach {
    double kept, pull, floor;

    SINCLINE_FORMULA static ExactApproach of(double share, double pull, double floor) {
        return {1 - share, pull, floor};
    }

    SINCLINE_FORMULA double operator()(double value) const {
        return larger(mul_add(value, kept, pull), floor);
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
        const Floats over = larger(decibels(level) - knee_start, all(0)),
                     within = smaller(over, knee);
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
    // An error here counts only as its square.
    const Floats t = smaller(slope * rough_inverse(larger(size + size, all(1e-30F))), all(1));
    return magnitude(middle + with_sign(t * (slope - t * size), bend));
}

/// What the filters make of the gap from sample(0) to sample(1).
struct Gap {
    Floats early, middle, late, metered, edge;

    template <class Read>
    SINCLINE_FORMULA static Gap of(Read sample) {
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
        return {even + odd, middle, even - odd, metered, magnitude(above)};
    }
};

/// A true peak is taken to be the sum of the two, each at its largest in a segment.
struct Peaks {
    Floats wave, edge;

    SINCLINE_FORMULA void add(Floats before, const Gap& gap, Floats after) {
        const Floats between = larger(parabola_peak(before, gap.early, gap.middle),
                                      parabola_peak(gap.middle, gap.late, after));
        wave = larger(larger(wave, magnitude(before)), larger(gap.metered, between));
        edge = larger(edge, gap.edge);
    }
};

/// Of each of the limiter's two lowpasses.
SINCLINE_FORMULA Floats release_share(Floats ms, std::int32_t rate, int segment) {
    return share_of(ms, rate * 0.5F / segment);
}

/// All that does not depend on the state is found beforehand, as the steps are taken one by one.
struct ReleaseStep {
    ExactApproach first;
    double share, overshoot;

    SINCLINE_FORMULA static ReleaseStep of(double share, double needed) {
        const double overshoot = share * -release_overshoot_db;
        return {ExactApproach::of(share, mul_add(share, needed, overshoot), needed), share,
                overshoot};
    }

    SINCLINE_FORMULA LimiterRelease operator()(LimiterRelease release) const {
        const double target = first(release.first);
        const ExactApproach second{first.kept, mul_add(share, target, overshoot), target};
        return {target, second(release.second)};
    }
};

/// In dB. It errs high by more than all later rounding, so no sample has to be clipped.
SINCLINE_FORMULA Floats needed_reduction(Floats peak, Floats ceiling_db) {
    return larger(mul_add(decibels(peak) - ceiling_db, all(1.000001F), all(4e-5F)), all(0));
}

/// This and the next take the earliest of the values that they read.
SINCLINE_FORMULA Floats held_reduction(const float* needed) {
    Floats most = load(needed);
    for (int i = 1; i < held; ++i) most = larger(most, load(needed + i));
    return most;
}

SINCLINE_FORMULA Floats knot_of(const float* released) {
    Floats sum = load(released);
    for (int i = 1; i < averaged; ++i) sum = sum + load(released + i);
    return gain_of(sum * all(1.0F / averaged));
}

/// `index` counts the frames of the segment.
SINCLINE_FORMULA Floats spline_gain(const Spline& spline, Floats index, int segment) {
    const Floats t = (index + all(0.5F)) * all(1.0F / segment);
    return mul_add(mul_add(t, all(spline.square), all(spline.linear)), t, all(spline.constant));
}
