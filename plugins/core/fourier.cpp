#include "plugins/core/fourier.hpp"

#include <cmath>
#include <numbers>
#include <utility>

namespace sincline::plugin {

void Fourier::transform(std::span<std::complex<float>> bins) {
    const std::size_t size = bins.size();
    if (turns_.size() != size / 2) {
        turns_.resize(size / 2);
        for (std::size_t i = 0; i < turns_.size(); ++i)
            turns_[i] = std::polar(1.0, -2 * std::numbers::pi * i / size);
    }
    for (std::size_t i = 1, mirror = 0; i < size; ++i) {
        for (std::size_t bit = size / 2; ((mirror ^= bit) & bit) == 0;) bit /= 2;
        if (i < mirror) std::swap(bins[i], bins[mirror]);
    }
    for (std::size_t half = 1; half < size; half *= 2) {
        const std::size_t stride = size / (2 * half);
        for (std::size_t first = 0; first < size; first += 2 * half) {
            for (std::size_t i = 0; i < half; ++i) {
                const std::complex<float> turned = bins[first + half + i] * turns_[i * stride];
                bins[first + half + i] = bins[first + i] - turned;
                bins[first + i] += turned;
            }
        }
    }
}

double window_at(double along) noexcept {
    const double angle = 2 * std::numbers::pi * along;
    return (0.35875 - 0.48829 * std::cos(angle) + 0.14128 * std::cos(2 * angle) -
            0.01168 * std::cos(3 * angle)) /
           0.35875;
}

}  // namespace sincline::plugin
