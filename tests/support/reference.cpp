#include "tests/support/reference.hpp"

#include <array>
#include <map>

#include "engine/processors/resample/prototype.hpp"

namespace sincline::test {
namespace {

constexpr double pi = std::numbers::pi;

struct Preset {
    double half_length, beta, cutoff, passband, junk_db, tolerance_db;
};

const Preset& preset(Quality quality) {
    static constexpr std::array<Preset, 3> presets{{{30, 11.2, 0.8780, 0.80, -90, -128},
                                                    {96, 13.1, 0.9564, 0.93, -125, -128},
                                                    {302, 18.8, 0.9802, 0.97, -170, -185}}};
    return presets.at(static_cast<std::size_t>(quality));
}

double bessel_i0(double x) {
    double sum = 1, root = 1;
    for (int k = 1; k < 45; ++k) {
        root *= x / (2 * k);
        sum += root * root;
    }
    return sum;
}

/// Fits a sine and a cosine to the middle of a channel, and folds the result into `grade`.
void fit_tone(const Audio<double>& output, int channel, double cycles, Grade& grade) {
    constexpr double level = 0.9;
    const Frames first = output.frames() * 3 / 8, count = output.frames() / 4;
    const auto angle = [&](Frames f) { return 2 * pi * cycles * static_cast<double>(f); };
    double a = 0, b = 0;
    if (cycles > 0) {
        double ss = 0, sc = 0, cc = 0, ys = 0, yc = 0;
        for (Frames f = first; f < first + count; ++f) {
            const double s = std::sin(angle(f)), c = std::cos(angle(f)), y = output.at(f, channel);
            ss += s * s;
            sc += s * c;
            cc += c * c;
            ys += y * s;
            yc += y * c;
        }
        a = (ys * cc - yc * sc) / (ss * cc - sc * sc);
        b = (yc * ss - ys * sc) / (ss * cc - sc * sc);
        grade.droop_db = std::max(std::abs(decibels(std::hypot(a, b) / level)), grade.droop_db);
        grade.offset = std::max(std::abs(std::atan2(b, a) / (2 * pi * cycles)), grade.offset);
    }
    double power = 0;
    for (Frames f = first; f < first + count; ++f) {
        const double rest = output.at(f, channel) - a * std::sin(angle(f)) - b * std::cos(angle(f));
        power += 2 * rest * rest / static_cast<double>(count);
    }
    const double junk_db = std::isfinite(power) ? decibels(std::sqrt(power) / level) : 0;
    grade.junk_db = std::max(grade.junk_db, junk_db);
}

}  // namespace

Frames output_length(const ResampleSpec& spec, Frames input_frames) {
    return static_cast<Frames>((__int128{input_frames} * spec.out_rate + spec.in_rate - 1) /
                               spec.in_rate);
}

double tolerance_db(Quality quality) {
    return preset(quality).tolerance_db;
}

double junk_limit_db(Quality quality) {
    return preset(quality).junk_db;
}

Audio<double> reference(const ResampleSpec& spec, const Audio<double>& input) {
    if (spec.in_rate == spec.out_rate) return input;
    const Preset& design = preset(spec.quality);
    const double peak = bessel_i0(design.beta);
    const auto response = [&](double t) {
        if (spec.phase == Phase::minimum) return detail::Prototype::of(spec.quality, spec.phase)(t);
        const double edge = t / design.half_length;
        if (std::abs(edge) >= 1) return 0.0;
        const double sinc = t == 0 ? design.cutoff : std::sin(pi * design.cutoff * t) / (pi * t);
        return sinc * bessel_i0(design.beta * std::sqrt(1 - edge * edge)) / peak;
    };
    const auto in_rate = static_cast<double>(spec.in_rate);
    const auto out_rate = static_cast<double>(spec.out_rate);
    const double scale = std::min(1.0, out_rate / in_rate);
    const auto reach = static_cast<Frames>((2 * design.half_length + 4) / scale);

    const Frames most_phases = 2'000'000 / reach;
    std::map<Frames, std::vector<double>> phases;
    Audio<double> output{input.channels, output_length(spec, input.frames())};
    for (Frames k = 0; k < output.frames(); ++k) {
        const Frames centre = k * spec.in_rate / spec.out_rate,
                     rest = k * spec.in_rate % spec.out_rate;
        // The formula is slow, and outputs with one phase share their taps.
        if (std::ssize(phases) > most_phases) phases.clear();
        std::vector<double>& taps = phases[rest];
        taps.resize(2 * reach, std::nan(""));
        const Frames end = std::min(centre + reach, input.frames());
        for (Frames j = std::max<Frames>(centre - reach, 0); j < end; ++j) {
            const double t = static_cast<double>(k * spec.in_rate - j * spec.out_rate) / out_rate;
            double& tap = taps[j - centre + reach];
            if (std::isnan(tap)) tap = scale * response(scale * t);
            for (int c = 0; c < input.channels; ++c) output.at(k, c) += tap * input.at(j, c);
        }
    }
    return output;
}

Grade grade(const ResampleSpec& spec, Frames length,
            const std::function<Audio<double>(const Audio<double>&)>& resample) {
    const auto in_rate = static_cast<double>(spec.in_rate);
    const auto lower = static_cast<double>(std::min(spec.in_rate, spec.out_rate));
    const double edge = preset(spec.quality).passband;
    std::vector<double> frequencies;
    // At a round share, rounding repeats with the tone, and does not average out.
    for (const double share : {0.02, 0.31, 0.5, 0.77, edge, 1.001, 1.004, 1.011, 1.93}) {
        if (share * lower < in_rate) frequencies.push_back(share * lower / 2 / in_rate);
    }
    const auto frames = static_cast<Frames>(static_cast<double>(length) * in_rate / lower);
    const Audio<double> output = resample(tones(frequencies, frames));
    Grade result;
    for (int c = 0; c < output.channels; ++c) {
        const double hertz = frequencies[c] * in_rate;
        fit_tone(output, c, hertz < lower / 2 ? hertz / static_cast<double>(spec.out_rate) : 0,
                 result);
    }
    return result;
}

}  // namespace sincline::test
