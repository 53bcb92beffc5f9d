#include "engine/resample/prototype.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/resample/minimum_phase.hpp"

namespace sincline::detail {
namespace {

// Six-point interpolation on this many points a frame errs by -200 dB.
constexpr int density = 64;
constexpr int margin = 3;

double bessel_i0(double x) {
    double sum = 1, term = 1;
    for (int k = 1; term > 1e-18 * sum; ++k) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

struct KaiserSinc {
    int length;  // in frames
    double beta;
    double cutoff;  // of Nyquist

    /// Its values at `points` a frame, from one end to the other.
    [[nodiscard]] std::vector<double> sample(int points) const {
        const int half = length * points / 2;
        const double peak = bessel_i0(beta);
        std::vector<double> values(2 * half + 1, cutoff);
        for (int i = 1; i <= half; ++i) {
            const double angle = std::numbers::pi * i / points;
            const double edge = static_cast<double>(i) / half;
            const double window = bessel_i0(beta * std::sqrt(1 - edge * edge)) / peak;
            values[half - i] = values[half + i] = std::sin(cutoff * angle) / angle * window;
        }
        return values;
    }
};

struct Preset {
    KaiserSinc filter;
    double floor;  // of the minimum-phase stopband
};

/// Nearly the shortest windows that keep 0.1 dB at the passband's edge. From Nyquist on they
/// reach -96, -127 and -178 dB.
Preset preset(Quality quality) {
    if (quality == Quality::fast) return {{52, 9.6, 0.8820}, 3e-6};
    if (quality == Quality::high) return {{192, 13.1, 0.9564}, 3e-8};
    return {{604, 18.8, 0.9802}, 2e-10};
}

/// Factored on a coarse grid, where the transforms stay small, and then interpolated.
std::vector<double> minimum_phase_grid(const Preset& design) {
    constexpr int coarse = 8, factor = density / coarse;
    std::vector<double> taps = design.filter.sample(coarse);
    taps = minimum_phase(taps, design.floor * coarse);
    // Flat to 1/8 of its Nyquist and -200 dB from 15/8, where the first image begins.
    const std::vector<double> kernel = KaiserSinc{16, 21.0, 1.0}.sample(factor);
    std::vector<double> grid((taps.size() - 1) * factor + kernel.size());
    for (std::size_t i = 0; i < taps.size(); ++i) {
        for (std::size_t j = 0; j < kernel.size(); ++j) grid[i * factor + j] += taps[i] * kernel[j];
    }
    return grid;
}

}  // namespace

Prototype::Prototype(Quality quality, Phase phase) {
    const Preset design = preset(quality);
    grid_ = phase == Phase::linear ? design.filter.sample(density) : minimum_phase_grid(design);
    const auto peak = std::ranges::max_element(grid_) - grid_.begin();
    lead_ = static_cast<double>(peak) / density;
    trail_ = static_cast<double>(std::ssize(grid_) - 1 - peak) / density;
    grid_.insert(grid_.begin(), margin, 0.0);
    grid_.insert(grid_.end(), margin + 1, 0.0);
}

const Prototype& Prototype::of(Quality quality, Phase phase) {
    const auto designed = []<Quality Q>(Phase which) -> const Prototype& {
        if (which == Phase::linear) {
            static const Prototype linear{Q, Phase::linear};
            return linear;
        }
        static const Prototype minimum{Q, Phase::minimum};
        return minimum;
    };
    if (quality == Quality::fast) return designed.operator()<Quality::fast>(phase);
    if (quality == Quality::high) return designed.operator()<Quality::high>(phase);
    return designed.operator()<Quality::best>(phase);
}

double Prototype::operator()(double time) const noexcept {
    if (time <= -lead_ || time >= trail_) return 0;
    const double position = (time + lead_) * density;
    const auto index = static_cast<std::size_t>(position);
    const double t = position - static_cast<double>(index);
    const double* y = &grid_[index + margin - 2];
    // Lagrange, through the points at -2 to 3.
    const double a = t + 2, b = t + 1, d = t - 1, e = t - 2, f = t - 3;
    return (y[5] * a - y[0] * f) * (b * t * d * e) / 120 +
           (y[1] * e - y[4] * b) * (a * t * d * f) / 24 +
           (y[3] * t - y[2] * d) * (a * b * e * f) / 12;
}

}  // namespace sincline::detail
