// What the spectra and the tuner measure with. All of it is [control].
#pragma once

#include <complex>
#include <span>
#include <vector>

namespace sincline::plugin {

class Fourier {
public:
    /// In place, for a power of two.
    void transform(std::span<std::complex<float>> bins);

private:
    std::vector<std::complex<float>> turns_;  // the first half of the unit circle, clockwise
};

/// Blackman-Harris, whose leakage is low enough to show an empty stopband. `along` goes from 0 to
/// 1, and the mean is 1.
[[nodiscard]] double window_at(double along) noexcept;

}  // namespace sincline::plugin
