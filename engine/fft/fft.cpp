#include "engine/fft/fft.hpp"

#include <sincline/error.hpp>

#include <algorithm>
#include <complex>
#include <cstdint>
#include <numbers>
#include <string>

#include "engine/fft/fft_kernels.hpp"

namespace sincline::detail {
namespace {

/// exp(-2 pi i k / size). An angle's rounding grows with it, so whole quarter turns are kept out.
std::complex<double> root_of(std::int64_t k, std::int64_t size) {
    constexpr std::complex<double> quarter_turns[] = {{1, 0}, {0, -1}, {-1, 0}, {0, 1}};
    const std::int64_t quarters = (4 * k + size / 2) / size;
    const double rest = static_cast<double>(4 * k - quarters * size) / static_cast<double>(size);
    return quarter_turns[quarters % 4] * std::polar(1.0, -std::numbers::pi / 2 * rest);
}

/// Each root as a product of two, which saves nearly all calls of sin and cos.
class Roots {
public:
    explicit Roots(int size) {
        for (int k = 0; k < fine_count; ++k) {
            const std::complex<double> half = root_of(k, std::int64_t{2} * size);
            fine_less_one_.push_back(half * std::complex{0.0, 2 * half.imag()});
        }
        for (int k = 0; k < size; k += fine_count) coarse_.push_back(root_of(k, size));
    }

    template <class T>
    void put(int k, T& re, T& im) const {
        const std::complex<double> coarse = coarse_[k / fine_count];
        const std::complex<double> root = coarse + coarse * fine_less_one_[k % fine_count];
        re = static_cast<T>(root.real());
        im = static_cast<T>(root.imag());
    }

private:
    static constexpr int fine_count = 64;
    std::vector<std::complex<double>> coarse_;
    std::vector<std::complex<double>> fine_less_one_;  // A cosine near 1 would lose the last bits.
};

int checked(int size, int unit) {
    if (size % unit == 0 && is_smooth(size)) return size;
    throw ConfigError{"an FFT's size must be a multiple of " + std::to_string(unit) +
                      " with no prime factor above 7, not " + std::to_string(size)};
}

template <class T>
FftTables<T> make_tables(int size, int lanes) {
    const Roots roots{size};
    const int rows = size / lanes;
    FftTables<T> tables;
    tables.rows = rows;

    tables.twiddles = Aligned<T>(std::size_t{2} * (rows + lanes) * lanes);
    T* next = tables.twiddles.data();
    for (int tile = 0; tile < rows; tile += lanes) {
        const int first = std::max(std::min(tile, rows - lanes), 0);
        for (int column = 1; column < lanes; ++column, next += 2 * lanes) {
            for (int i = 0; i < lanes; ++i) {
                roots.put((first + i) * column % size, next[i], next[lanes + i]);
            }
        }
    }

    tables.places = {0};
    int span = 1;
    for (const int radix : fft_radices(rows)) {
        std::vector<T> twiddles(2 * span * (radix - 1));
        std::vector<int> places;
        next = twiddles.data();
        for (int k = 0; k < span; ++k) {
            for (int j = 0; j < radix; ++j) places.push_back(tables.places[k] + j * span * lanes);
            for (int j = 1; j < radix; ++j, next += 2) {
                roots.put(j * k * (size / (span * radix)), next[0], next[1]);
            }
        }
        tables.places = std::move(places);
        tables.passes.push_back({radix, span, std::move(twiddles)});
        span *= radix;
    }
    return tables;
}

}  // namespace

std::vector<int> fft_radices(int rows) {
    std::vector<int> found;
    for (const int radix : {7, 5, 8, 6, 4, 3, 2}) {
        // Two fours are quicker than an eight and a two.
        for (; rows % radix == 0 && (radix != 8 || rows != 16); rows /= radix) {
            found.push_back(radix);
        }
    }
    std::ranges::sort(found, std::greater{});
    return found;
}

template <class T>
Fft<T>::Fft(int size) : size_{checked(size, fft_size_unit)} {
    const FftKernels<T>& kernels = fft_kernels<T>();
    tables_ = std::make_shared<FftTables<T>>(make_tables<T>(size, kernels.lanes));
    run_ = kernels.transform;
}

template <class T>
RealFft<T>::RealFft(int size) : half_{checked(size, 4 * fft_size_unit) / 2} {
    const Roots roots{size};
    for (int k = 0; k <= size / 4; ++k) {
        roots.put(k, twiddles_re_.emplace_back(), twiddles_im_.emplace_back());
        inverse_twiddles_re_.push_back(-twiddles_re_.back());
    }
}

template <class T>
void RealFft<T>::forward(const T* samples, Split<T> spectrum, T* scratch) const noexcept {
    const FftKernels<T>& kernels = fft_kernels<T>();
    const int count = half_.size();
    const Split<T> pairs{scratch, scratch + count};
    kernels.unzip(samples, pairs, count);
    half_.forward(pairs, spectrum);
    kernels.untangle(spectrum, spectrum, {twiddles_re_.data(), twiddles_im_.data()}, T{0.5}, count);
    spectrum.re[count] = spectrum.re[0] - spectrum.im[0];
    spectrum.re[0] += spectrum.im[0];
    spectrum.im[0] = spectrum.im[count] = 0;
}

template <class T>
void RealFft<T>::inverse(Split<const T> spectrum, T* samples, T* scratch) const noexcept {
    const FftKernels<T>& kernels = fft_kernels<T>();
    const int count = half_.size();
    const Split<T> tangled{samples, samples + count}, pairs{scratch, scratch + count};
    kernels.untangle(spectrum, tangled, {inverse_twiddles_re_.data(), twiddles_im_.data()}, T{1},
                     count);
    tangled.re[0] = spectrum.re[0] + spectrum.re[count];
    tangled.im[0] = spectrum.re[0] - spectrum.re[count];
    half_.inverse(tangled, pairs);
    kernels.zip(pairs, samples, count);
}

template class Fft<float>;
template class Fft<double>;
template class RealFft<float>;
template class RealFft<double>;

}  // namespace sincline::detail
