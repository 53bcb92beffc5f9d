#include "engine/processors/convolve/musical_gain.hpp"

#include <cmath>
#include <numbers>

namespace sincline::detail {
namespace {

/// In the band from 80 to 500 Hz and less and less outside it, as music has it.
double musical_energy(std::span<const float> taps, std::int64_t rate) {
    const auto share = [&](double hz) { return 1 - std::exp(-2 * std::numbers::pi * hz / rate); };
    const double upper = share(500), lower = share(80);
    const std::int64_t frames = std::ssize(taps);
    double low = 0, lowest = 0, energy = 0;
    for (std::int64_t f = 0; f < frames + rate / 50; ++f) {
        low += upper * ((f < frames ? taps[f] : 0) + 1e-20 - low);  // never denormal
        lowest += lower * (low - lowest);
        energy += (low - lowest) * (low - lowest);
    }
    return energy;
}

}  // namespace

double musical_power(std::span<const float> taps, std::int64_t rate) noexcept {
    const float unit[] = {1};
    const double plain = musical_energy(unit, rate);
    // At a rate of a few hertz there is no such band.
    return plain > 0 ? musical_energy(taps, rate) / plain : 1;
}

}  // namespace sincline::detail
