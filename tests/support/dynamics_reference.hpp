// Slow and obvious gates, compressors and limiters, in double precision.
//
// Each gives a gain for every frame of one instance, which with_gain() applies. It starts settled
// on its first frame. Its parameters are in the order of its spec.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

namespace sincline::test::dynamics {

using Row = std::vector<double>;
using Channels = std::vector<Row>;
/// A row for each parameter, with a value for each frame. Its last value holds for ever.
using Curves = std::vector<Row>;

inline double nearest_in(const Row& row, std::int64_t frame) {
    return row[std::clamp<std::int64_t>(frame, 0, std::ssize(row) - 1)];
}

inline double factor_of(double db) {
    return std::pow(10, db / 20);
}

inline Row levels_of(const Channels& channels) {
    Row levels(channels.front().size());
    for (const Row& row : channels) {
        for (std::size_t f = 0; f < row.size(); ++f)
            levels[f] = std::max(levels[f], std::abs(row[f]));
    }
    return levels;
}

inline Channels with_gain(Channels channels, const Row& gain) {
    for (Row& row : channels) {
        for (std::size_t f = 0; f < row.size(); ++f) row[f] *= gain[f];
    }
    return channels;
}

inline Row gate_gain(const Channels& key, double rate, const Curves& parameters) {
    Row gain = levels_of(key);
    bool open = false;
    double fade = 0, held_until = -1;
    for (std::int64_t f = 0; f < std::ssize(gain); ++f) {
        const auto value = [&](int p) { return static_cast<float>(nearest_in(parameters[p], f)); };
        const auto frames = [&](double ms) { return ms * (rate * 1e-3); };
        if (gain[f] >= factor_of(value(0) - value(1)))
            held_until = f + std::rint(frames(std::max(value(3), 25.0F)));
        open = gain[f] > factor_of(value(0)) || (open && f <= held_until);
        fade += (open ? 1 : -1) / std::max(frames(value(open ? 2 : 4)), 1.0);
        fade = f == 0 ? (open ? 1 : 0) : std::clamp(fade, 0.0, 1.0);
        gain[f] = fade * fade * (3 - 2 * fade);
    }
    return gain;
}

/// One step of a lowpass whose time constant is so many steps.
inline double lowpass(double value, double target, double steps) {
    return value + (target - value) / std::max(steps + 0.5, 1.0);
}

/// It rises at once, and falls toward 0.01 dB past its target.
inline double release(double value, double target, double steps) {
    return std::max(target, lowpass(value, target - 0.01, steps));
}

inline Row compressor_gain(const Channels& channels, double rate, const Curves& parameters) {
    Row gain = levels_of(channels);
    double released = 0, smoothed = 0;
    for (std::int64_t f = 0; f < std::ssize(gain); ++f) {
        const auto value = [&](int p) { return nearest_in(parameters[p], f); };
        const double over = 20 * std::log10(gain[f] + 1e-30) - value(0), knee = value(2);
        const double bent = over <= -knee / 2  ? 0
                            : over >= knee / 2 ? over
                                               : std::pow(over + knee / 2, 2) / (2 * knee);
        const double wanted = bent * (1 - 1 / value(1));
        released = release(released, wanted, value(4) * rate / 1000);
        smoothed = f == 0 ? wanted : lowpass(smoothed, released, value(3) * rate / 1000);
        gain[f] = factor_of(-smoothed);
    }
    return gain;
}

/// The largest of the four points that ITU-R BS.1770, annex 2, puts after that frame.
inline double metered_peak(const Row& row, std::int64_t frame) {
    static constexpr double phases[2][12] = {
        {0.0017089843750, 0.0109863281250, -0.0196533203125, 0.0332031250000, -0.0594482421875,
         0.1373291015625, 0.9721679687500, -0.1022949218750, 0.0476074218750, -0.0266113281250,
         0.0148925781250, -0.0083007812500},
        {-0.0291748046875, 0.0292968750000, -0.0517578125000, 0.0891113281250, -0.1665039062500,
         0.4650878906250, 0.7797851562500, -0.2003173828125, 0.1015625000000, -0.0582275390625,
         0.0330810546875, -0.0189208984375}};
    double peak = 0;
    for (const auto& taps : phases) {
        double forward = 0, backward = 0;
        for (int k = 0; k < 12; ++k) {
            forward += taps[k] * nearest_in(row, frame - 5 + k);
            backward += taps[k] * nearest_in(row, frame + 6 - k);
        }
        peak = std::max({peak, std::abs(forward), std::abs(backward)});
    }
    return peak;
}

/// By its integral, since the engine sums the series. Clang's library has no cyl_bessel_i().
inline double bessel_i0(double x) {
    constexpr int points = 64;
    double sum = 0;
    for (int i = 0; i < points; ++i)
        sum += std::exp(x * std::cos(std::numbers::pi * (i + 0.5) / points));
    return sum / points;
}

/// A Kaiser-windowed sinc, for the point so far after a frame.
struct Interpolator {
    Interpolator(int reach, double beta, double after) : first{1 - reach} {
        for (int k = first; k <= reach; ++k) {
            const double t = k - after;
            window.push_back(bessel_i0(beta * std::sqrt(1 - t * t / (reach * reach))) /
                             bessel_i0(beta));
            taps.push_back(window.back() * std::sin(std::numbers::pi * t) / (std::numbers::pi * t));
        }
    }

    double operator()(const Row& row, std::int64_t frame) const {
        double sum = 0;
        const std::int64_t from = frame + first, count = std::ssize(taps);
        const bool inside = from >= 0 && from + count <= std::ssize(row);
        const double *weights = taps.data(), *samples = row.data();
        for (int k = 0; k < count; ++k)
            sum += weights[k] * (inside ? samples[from + k] : nearest_in(row, from + k));
        return sum;
    }

    int first;
    Row window, taps;
};

/// What the limiter takes for the true peak of these frames.
inline double limiter_peak(const Channels& channels, std::int64_t begin, std::int64_t end) {
    static const Interpolator quarters[] = {{16, 5, 0.25}, {16, 5, 0.5}, {16, 5, 0.75}};
    static const Interpolator near_nyquist = [] {
        Interpolator filter = quarters[1];
        double sum = 0;
        for (const double weight : filter.window) sum += weight;
        for (int k = 0; k < 32; ++k) filter.taps[k] = filter.window[k] / (k % 2 == 0 ? sum : -sum);
        return filter;
    }();
    const auto vertex = [](double before, double middle, double after) {
        const double slope = (after - before) / 2, bend = (before + after) / 2 - middle;
        const double t = bend == 0 ? 0 : std::clamp(-slope / (2 * bend), -1.0, 1.0);
        return std::abs(middle + t * (slope + t * bend));
    };
    double wave = 0, edge = 0;
    for (const Row& row : channels) {
        for (std::int64_t f = begin; f < end; ++f) {
            const double sample = nearest_in(row, f), middle = quarters[1](row, f);
            wave = std::max({wave, std::abs(sample), metered_peak(row, f),
                             vertex(sample, quarters[0](row, f), middle),
                             vertex(middle, quarters[2](row, f), nearest_in(row, f + 1))});
            edge = std::max(edge, std::abs(near_nyquist(row, f)));
        }
    }
    return wave + edge;
}

/// Its segments lie at fixed frames of the stream, so it needs the position of its first frame.
/// It looks ahead by up to 5 segments and 16 frames, and takes its last frame to go on for ever.
inline Row limiter_gain(const Channels& channels, double rate, const Curves& parameters,
                        std::int64_t position = 0) {
    std::int64_t segment = 16;
    while (segment < 256 && segment * 4'000 <= rate) segment *= 2;
    Row gain(channels.front().size()), needed, released, knots;
    const auto latest = [](const Row& row, int age) {
        return nearest_in(row, std::ssize(row) - 1 - age);
    };
    double first = 0, second = 0;
    for (std::int64_t begin = -(position & (segment - 1)) - 8 * segment; begin < std::ssize(gain);
         begin += segment) {
        const double peak = limiter_peak(channels, begin + 4 * segment, begin + 5 * segment);
        const double over = 20 * std::log10(peak + 1e-30) - nearest_in(parameters[0], begin);
        needed.push_back(std::max(over * 1.000001 + 4e-5, 0.0));
        double held = 0;
        for (int age = 0; age < 6; ++age) held = std::max(held, latest(needed, age));
        const double steps = nearest_in(parameters[1], begin) / 2 * rate / 1000 / segment;
        first = release(first, held, steps);
        released.push_back(second = release(second, first, steps));
        knots.push_back(factor_of(-(second + latest(released, 1) + latest(released, 2)) / 3));
        for (auto f = std::max<std::int64_t>(begin, 0);
             f < std::min<std::int64_t>(begin + segment, std::ssize(gain)); ++f) {
            const double t = (f - begin + 0.5) / segment;
            gain[f] = latest(knots, 2) * (1 - t) * (1 - t) / 2 +
                      latest(knots, 1) * (0.5 + t - t * t) + latest(knots, 0) * t * t / 2;
        }
    }
    return gain;
}

}  // namespace sincline::test::dynamics
