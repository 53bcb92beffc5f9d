// A recipe's limits, window and bands.
#include <sincline/mel.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>

#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/fft/fft.hpp"
#include "engine/processors/mel/design.hpp"

namespace sincline::detail::mel {
namespace {

/// Slaney's scale is linear up to mel 15, which is 1 kHz, and logarithmic above.
double log_step() {
    return std::log(6.4) / 27;
}
double slaney_mel(double hz) {
    return hz < 1000 ? hz * 3 / 200 : 15 + std::log(hz / 1000) / log_step();
}
double slaney_hz(double mel) {
    return mel < 15 ? mel * 200 / 3 : 1000 * std::exp((mel - 15) * log_step());
}
double htk_mel(double hz) {
    return 1127 * std::log1p(hz / 700);
}

}  // namespace

void check(const MelRecipe& recipe) {
    require_range("the mel style", static_cast<int>(recipe.style), 0,
                  static_cast<int>(MelStyle::kaldi));
    require_range("the sample rate", recipe.sample_rate, 1, most_rate);
    require_range("the number of mel bands", recipe.bands, 1, most_bands);
    require_range("the mel hop", recipe.hop, 1, most_hop);
    require_range("the mel offset", recipe.offset, -most_fft_size, most_fft_size);
    require_range("the mel FFT's size", recipe.fft_size, fft_size_unit, most_fft_size);
    require_range("the mel window", recipe.window, 1, recipe.fft_size);
    if (recipe.fft_size % fft_size_unit != 0 || !is_smooth(recipe.fft_size)) {
        throw ConfigError{"the mel FFT's size is " + std::to_string(recipe.fft_size) +
                          ", but must be a multiple of 16 with no prime factor above 7"};
    }
    if (!(recipe.low_hz >= 0 && recipe.low_hz + 1e-3 < recipe.high_hz &&
          2 * recipe.high_hz <= static_cast<double>(recipe.sample_rate))) {
        throw ConfigError{"the mel bands must rise, and lie between 0 and half the sample rate"};
    }
    if (!(recipe.floor >= 1e-30 && recipe.floor <= 1e30)) {
        throw ConfigError{"the mel floor must be from 1e-30 to 1e30"};
    }
}

std::vector<Band> bands_of(const MelRecipe& recipe) {
    // Kaldi's triangles are straight in mel, and Slaney's in Hz.
    const bool kaldi = recipe.style == MelStyle::kaldi;
    const auto to_mel = kaldi ? htk_mel : slaney_mel;
    const double first = to_mel(recipe.low_hz);
    const double step = (to_mel(recipe.high_hz) - first) / (recipe.bands + 1);
    const auto edge = [&](int k) { return kaldi ? first + k * step : slaney_hz(first + k * step); };
    const auto place = [&](int bin) {
        const double hz = bin * static_cast<double>(recipe.sample_rate) / recipe.fft_size;
        return kaldi ? htk_mel(hz) : hz;
    };
    std::vector<Band> bands(recipe.bands);
    for (int b = 0, start = 1; b < recipe.bands; ++b) {
        const double low = edge(b), peak = edge(b + 1), high = edge(b + 2);
        while (place(start) <= low) ++start;
        bands[b].first_bin = start;
        for (int bin = start; bin < recipe.fft_size / 2 && place(bin) < high; ++bin) {
            const double at = place(bin);
            const double height = std::min((at - low) / (peak - low), (high - at) / (high - peak));
            bands[b].weights.push_back(kaldi ? height : height * 2 / (high - low));
        }
    }
    return bands;
}

}  // namespace sincline::detail::mel

namespace sincline {

using namespace detail;

Frames mel_frames(const MelRecipe& recipe, Frames samples) {
    const FloatScope float_scope;
    mel::check(recipe);
    require_range("the number of samples", samples, 0, max_position);
    return mel::Framing{recipe}.frames_in_clip(samples);
}

std::vector<double> mel_window(const MelRecipe& recipe) {
    const FloatScope float_scope;
    mel::check(recipe);
    const bool povey = recipe.style == MelStyle::kaldi;
    const int period = std::max(recipe.window - (povey ? 1 : 0), 1);
    std::vector<double> window(recipe.window);
    for (int i = 0; i < recipe.window; ++i)
        window[i] =
            std::pow(0.5 - 0.5 * std::cos(2 * std::numbers::pi * i / period), povey ? 0.85 : 1);
    return window;
}

std::vector<double> mel_filters(const MelRecipe& recipe) {
    const FloatScope float_scope;
    mel::check(recipe);
    const int bins = recipe.fft_size / 2 + 1;
    std::vector<double> filters(std::size_t{1} * recipe.bands * bins);
    auto row = filters.begin();
    for (const mel::Band& band : mel::bands_of(recipe)) {
        std::ranges::copy(band.weights, row + std::min(band.first_bin, bins));
        row += bins;
    }
    return filters;
}

}  // namespace sincline
