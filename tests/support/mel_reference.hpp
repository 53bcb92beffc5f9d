// Mel features the slow and obvious way, in double.
#pragma once

#include <sincline/mel.hpp>

#include <complex>

#include "tests/support/audio.hpp"

namespace sincline::test {

/// One value after another, as a single channel. A stream has no clip's floor.
[[nodiscard]] inline Audio<double> mel_reference(const MelRecipe& recipe,
                                                 const Audio<double>& audio, bool whole = true) {
    const bool kaldi = recipe.style == MelStyle::kaldi, whisper = recipe.style == MelStyle::whisper;
    const int size = recipe.fft_size, bins = size / 2 + 1;
    const std::vector<double> window = mel_window(recipe), filters = mel_filters(recipe);
    const Frames samples = audio.frames();
    std::vector<std::complex<double>> roots(size);
    for (int k = 0; k < size; ++k) roots[k] = std::polar(1.0, -2 * std::numbers::pi * k / size);

    Audio<double> features;
    for (Frames start = 0; samples > 0; start += recipe.hop) {
        const Frames first = start + recipe.offset - size / 2 + (size - recipe.window) / 2;
        if ((kaldi ? first + recipe.window : start + (whisper ? recipe.hop : 1)) > samples) break;
        std::vector<double> frame(recipe.window), spectrum(bins);
        double mean = 0;
        for (int i = 0; i < recipe.window; ++i) {
            Frames at = samples == 1 ? 0 : first + i;
            while (at < 0 || at >= samples) at = at < 0 ? -at : 2 * (samples - 1) - at;
            mean += (frame[i] = audio.at(at) * (kaldi ? 32'768 : 1)) / recipe.window;
        }
        for (int i = recipe.window - 1; kaldi && i >= 0; --i)
            frame[i] = (frame[i] - mean) - 0.97 * (frame[std::max(i - 1, 0)] - mean);
        for (int bin = 0; bin < bins; ++bin) {
            std::complex<double> sum;
            for (int i = 0; i < recipe.window; ++i)
                sum += frame[i] * window[i] * roots[i * bin % size];
            spectrum[bin] = kaldi || whisper ? std::norm(sum) : std::abs(sum);
        }
        for (int band = 0; band < recipe.bands; ++band) {
            double sum = 0;
            for (int bin = 0; bin < bins; ++bin) sum += filters[band * bins + bin] * spectrum[bin];
            sum = std::max(sum, recipe.floor);
            features.samples.push_back(whisper ? (std::log10(sum) + 4) / 4 : std::log(sum));
        }
    }
    if (whisper && whole && features.frames() > 0) {
        const double floor = std::ranges::max(features.samples) - 2;
        for (double& value : features.samples) value = std::max(value, floor);
    }
    return features;
}

/// Infinite if the sizes differ, or a value is not a number.
template <class A, class B>
[[nodiscard]] double largest_gap(const Audio<A>& actual, const Audio<B>& expected) {
    double most = actual.samples.size() == expected.samples.size() ? 0 : INFINITY;
    for (std::size_t i = 0; i < actual.samples.size() && std::isfinite(most); ++i) {
        const double gap = std::abs(double{actual.samples[i]} - expected.samples[i]);
        most = std::isnan(gap) ? INFINITY : std::max(most, gap);
    }
    return most;
}

/// With every radix, a window of any size, frames far off centre, and each size of a GPU's tile.
inline const MelRecipe odd_recipes[] = {
    MelRecipe::whisper(128),
    MelRecipe::kaldi(),
    {},
    {16'000, 5, 7, -30, 13, 16, 1'000, 7'000, 1e-3, MelStyle::vocoder},
    {16'000, 33, 500, 170, 333, 336, 50, 7'600, 1e-10, MelStyle::whisper},
    {16'000, 200, 99, -40, 90, 96, 20, 8'000, 1e-3, MelStyle::kaldi},
    {16'000, 17, 1'500, 0, 1'001, 4'096, 0, 8'000, 1e-5, MelStyle::vocoder},
};

}  // namespace sincline::test
