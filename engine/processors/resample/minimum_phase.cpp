#include "engine/processors/resample/minimum_phase.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>

namespace sincline::detail {
namespace {

using Complex = std::complex<double>;

/// A plain radix-2 transform. Filter design needs double precision, and no speed.
class Fourier {
public:
    explicit Fourier(std::size_t size) : twiddles_(size / 2) {
        const double step = -2 * std::numbers::pi / static_cast<double>(size);
        for (std::size_t i = 0; i < size / 2; ++i) {
            twiddles_[i] = std::polar(1.0, step * static_cast<double>(i));
        }
    }

    void forward(std::vector<Complex>& x) const {
        const std::size_t size = x.size();
        for (std::size_t i = 1, reversed = 0; i < size; ++i) {
            std::size_t bit = size / 2;
            for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
            reversed |= bit;
            if (i < reversed) std::swap(x[i], x[reversed]);
        }
        for (std::size_t half = 1; half < size; half *= 2) {
            const std::size_t stride = size / (2 * half);
            for (std::size_t group = 0; group < size; group += 2 * half) {
                for (std::size_t i = 0; i < half; ++i) {
                    const Complex odd = x[group + half + i] * twiddles_[i * stride];
                    x[group + half + i] = x[group + i] - odd;
                    x[group + i] += odd;
                }
            }
        }
    }

    void inverse(std::vector<Complex>& x) const {
        forward(x);
        std::reverse(x.begin() + 1, x.end());
        for (Complex& value : x) value /= static_cast<double>(x.size());
    }

private:
    std::vector<Complex> twiddles_;
};

}  // namespace

std::vector<double> minimum_phase(const std::vector<double>& taps, double floor) {
    // Room for the cepstrum to die away before it wraps round.
    const std::size_t size = std::bit_ceil(taps.size() * 96);
    const Fourier fourier{size};
    std::vector<Complex> x(size);
    std::ranges::copy(taps, x.begin());
    fourier.forward(x);
    for (Complex& bin : x) bin = std::log(std::norm(bin) + floor * floor) / 2;
    fourier.inverse(x);
    // A minimum-phase filter's cepstrum is causal.
    for (std::size_t i = 1; i < size / 2; ++i) {
        x[i] *= 2;
        x[size - i] = 0;
    }
    fourier.forward(x);
    for (Complex& bin : x) bin = std::exp(bin);
    fourier.inverse(x);
    std::vector<double> result(taps.size());
    for (std::size_t i = 0; i < result.size(); ++i) result[i] = x[i].real();
    return result;
}

}  // namespace sincline::detail
