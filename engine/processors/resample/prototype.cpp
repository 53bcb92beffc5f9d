#include "engine/processors/resample/prototype.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>
#include <numbers>

#include "engine/core/made_once.hpp"
#include "engine/processors/resample/minimum_phase.hpp"

namespace sincline::detail {
namespace {

double bessel_i0(double x) {
    double sum = 1, term = 1;
    for (int k = 1; term > 1e-18 * sum; ++k) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

struct KaiserSinc {
    double length;  // in frames
    double beta;
    double cutoff;  // of Nyquist

    /// Its values at `points` a frame, from one end to the other.
    [[nodiscard]] std::vector<double> sample(int points) const {
        const auto half = static_cast<int>(length * points / 2);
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
    double floor;  // of the minimum-phase stopband; eight images of it add up
};

/// Nearly the shortest windows that keep 0.1 dB at the passband's edge. From Nyquist on they
/// reach -109, -127 and -178 dB. `fast` has some to spare: 60 taps fill the same vectors as 50,
/// and what leaks is then too small to set one method's result apart from another's.
Preset preset(Quality quality) {
    if (quality == Quality::fast) return {{60, 11.2, 0.8780}, 3e-8};
    if (quality == Quality::high) return {{192, 13.1, 0.9564}, 3e-8};
    return {{604, 18.8, 0.9802}, 2e-10};
}

/// Factored on a coarse grid, where the transforms stay small, and then interpolated.
std::vector<double> minimum_phase_grid(const Preset& design) {
    constexpr int coarse = 8, factor = Curve::density / coarse;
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

Prototype::Prototype(const std::vector<double>& grid)
    : points_{(grid.size() + 2 * Curve::margin + 1) * sizeof(double)} {
    std::ranges::copy(grid, points_.as<double>() + Curve::margin);
    const auto peak = std::ranges::max_element(grid) - grid.begin();
    curve_ = {.points = points_.as<double>(),
              .lead = static_cast<double>(peak) / Curve::density,
              .trail = static_cast<double>(std::ssize(grid) - 1 - peak) / Curve::density};
}

const Prototype& Prototype::of(Quality quality, Phase phase) {
    static constinit std::atomic<const Prototype*> slots[3][2]{};
    const bool linear = phase == Phase::linear;
    const int row = quality == Quality::fast ? 0 : quality == Quality::high ? 1 : 2;
    return made_once(slots[row][linear ? 0 : 1], [&] {
        const Preset design = preset(quality);
        return Prototype{linear ? design.filter.sample(Curve::density)
                                : minimum_phase_grid(design)};
    });
}

Prototype Prototype::kaiser(double length, double beta, double cutoff) {
    return Prototype{KaiserSinc{length, beta, cutoff}.sample(Curve::density)};
}

const Prototype& Prototype::bridge(Quality quality) {
    static constinit std::atomic<const Prototype*> narrow{nullptr}, wide{nullptr};
    if (quality == Quality::best) return made_once(wide, [] { return kaiser(14, 21.5, 2.0); });
    return made_once(narrow, [] { return kaiser(10, 15.3, 2.0); });
}

}  // namespace sincline::detail
