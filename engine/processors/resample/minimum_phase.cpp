// A minimum-phase filter's cepstrum is causal, so its first n taps follow from the first n terms.
#include "engine/processors/resample/minimum_phase.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>

#include "engine/fft/fft.hpp"

namespace sincline::detail {
namespace {

using Complex = std::complex<double>;

/// A real signal and its spectrum.
struct RealTransform {
    explicit RealTransform(std::size_t least)
        : fft{std::max(static_cast<int>(std::bit_ceil(least)), 4 * fft_size_unit)},
          samples(fft.size()),
          scratch(fft.size()),
          re(fft.bins()),
          im(fft.bins()) {}

    void forward() { fft.forward(samples.data(), {re.data(), im.data()}, scratch.data()); }
    void inverse() { fft.inverse({re.data(), im.data()}, samples.data(), scratch.data()); }

    void set_bin(int k, Complex value) {
        re[k] = value.real();
        im[k] = value.imag();
    }

    RealFft<double> fft;
    std::vector<double> samples, scratch, re, im;
};

/// The log magnitude must be sampled finely, so that the cepstrum dies away before it wraps round.
/// That grid is taken as shifted copies of a coarse one, whose transforms fit the cache.
std::vector<double> causal_cepstrum(const std::vector<double>& taps, double floor) {
    const int length = static_cast<int>(taps.size()), middle = length / 2;
    const auto fine = static_cast<int>(std::bit_ceil(taps.size() * 96));
    RealTransform coarse{taps.size()};
    const int size = coarse.fft.size(), shifts = fine / size;
    std::vector<Complex> steps(length), twiddles(length, 1.0);
    for (int n = 0; n < length; ++n) steps[n] = std::polar(1.0, 2 * std::numbers::pi * n / fine);

    std::vector<double> cepstrum(length);
    // The other shifts are mirror images of these.
    for (int shift = 0; shift <= shifts / 2; ++shift) {
        // Centred taps have a real response, so they can stand as the spectrum of a real signal.
        for (int n = 0; n <= size / 2; ++n)
            coarse.set_bin(n, n <= middle ? taps[middle + n] * twiddles[n] : 0.0);
        coarse.inverse();
        for (double& value : coarse.samples) value = std::log(value * value + floor * floor);
        coarse.forward();
        const double weight = (shift == 0 || shift == shifts / 2 ? 1.0 : 2.0) / fine;
        for (int n = 0; n < length; ++n) {
            const int k = std::min(n, size - n);
            const double im = k == n ? coarse.im[k] : -coarse.im[k];
            cepstrum[n] += weight * (coarse.re[k] * twiddles[n].real() + im * twiddles[n].imag());
            twiddles[n] *= steps[n];
        }
    }
    cepstrum[0] /= 2;
    return cepstrum;
}

}  // namespace

std::vector<double> minimum_phase(const std::vector<double>& taps, double floor) {
    std::vector<double> result = causal_cepstrum(taps, floor);
    RealTransform padded{3 * result.size()};
    const int size = padded.fft.size(), length = static_cast<int>(result.size());
    // A cepstrum cut short leaves a tail after the taps. Damping both keeps it from wrapping round:
    // by e^-28 over the transform, which raises the last tap's rounding by e^9 at most.
    const double damping = 28.0 / size;
    for (int n = 0; n < length; ++n) padded.samples[n] = result[n] * std::exp(-damping * n);
    padded.forward();
    for (int k = 0; k <= size / 2; ++k)
        padded.set_bin(k, std::polar(std::exp(padded.re[k]), padded.im[k]));
    padded.inverse();
    for (int n = 0; n < length; ++n) result[n] = padded.samples[n] * std::exp(damping * n) / size;
    return result;
}

}  // namespace sincline::detail
