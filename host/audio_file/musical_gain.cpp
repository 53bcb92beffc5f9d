#include "host/audio_file/musical_gain.hpp"

#include <sincline/audio_view.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sincline::host {
namespace {

/// Of one channel, in the band from 80 to 500 Hz and less and less outside it, as music has it.
double musical_energy(std::span<const float> taps, int channel, int channels, std::int64_t rate) {
    const auto share = [&](double hz) { return 1 - std::exp(-2 * std::numbers::pi * hz / rate); };
    const double upper = share(500), lower = share(80);
    const Frames frames = std::ssize(taps) / channels;
    double low = 0, lowest = 0, energy = 0;
    for (Frames f = 0; f < frames + rate / 50; ++f) {
        low += upper *
               ((f < frames ? taps[f * channels + channel] : 0) + 1e-20 - low);  // never denormal
        lowest += lower * (low - lowest);
        energy += (low - lowest) * (low - lowest);
    }
    return energy;
}

}  // namespace

double musical_gain_db(std::span<const float> taps, int channels, int outputs, std::int64_t rate) {
    double energy = 0;
    for (int c = 0; c < channels; ++c) energy += musical_energy(taps, c, channels, rate);
    const float unit[] = {1};
    const double ratio = energy / outputs / musical_energy(unit, 0, 1, rate);
    return ratio > 0 ? std::clamp(10 * std::log10(ratio), -60.0, 60.0) : 0;
}

}  // namespace sincline::host
