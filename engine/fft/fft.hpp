// Fourier transforms in SIMD, in float or double. A plan is immutable, so threads may share it.
//
//     const Fft<float> fft{2560};
//     fft.forward({re, im}, {spectrum_re, spectrum_im});
//
// Bins are in natural order. Neither direction is scaled: there and back multiplies by size().
// Memory need not be aligned, but is quicker on a 64-byte boundary.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/fft/aligned.hpp"

namespace sincline::detail {

/// Complex numbers, as two arrays.
template <class T>
struct Split {
    T* re = nullptr;
    T* im = nullptr;

    [[nodiscard]] Split operator+(std::ptrdiff_t offset) const noexcept {
        return {re + offset, im + offset};
    }
    operator Split<const T>() const noexcept { return {re, im}; }
};

/// Every size is a multiple of this, which is the most lanes that a vector has.
inline constexpr int fft_size_unit = 16;

/// [any] Whether it is positive, with no prime factor above 7.
[[nodiscard]] constexpr bool is_smooth(std::int64_t number) noexcept {
    if (number < 1) return false;
    for (const int prime : {2, 3, 5, 7}) {
        while (number % prime == 0) number /= prime;
    }
    return number == 1;
}

/// [control] Few passes for so many points, the widest first. The first needs no twiddles.
[[nodiscard]] std::vector<int> fft_radices(int rows);

template <class T>
struct FftTables;

template <class T>
class Fft {
public:
    /// [control] Throws ConfigError unless `size` is a smooth multiple of fft_size_unit.
    explicit Fft(int size);

    [[nodiscard]] int size() const noexcept { return size_; }

    /// [any] `in` and `out` must not overlap. They need no scratch.
    void forward(Split<const T> in, Split<T> out) const noexcept { run_(*tables_, in, out); }
    void inverse(Split<const T> in, Split<T> out) const noexcept {
        forward({in.im, in.re}, {out.im, out.re});
    }

private:
    int size_;
    std::shared_ptr<const FftTables<T>> tables_;
    void (*run_)(const FftTables<T>&, Split<const T>, Split<T>);
};

/// Of real samples, by way of a complex transform of half the size.
template <class T>
class RealFft {
public:
    /// [control] Throws ConfigError unless `size` is a smooth multiple of 4 * fft_size_unit.
    explicit RealFft(int size);

    [[nodiscard]] int size() const noexcept { return 2 * half_.size(); }
    /// From 0 to the Nyquist frequency. The first and the last are real.
    [[nodiscard]] int bins() const noexcept { return half_.size() + 1; }

    /// [any] `scratch` holds size() values. No two arguments may overlap.
    void forward(const T* samples, Split<T> spectrum, T* scratch) const noexcept;
    void inverse(Split<const T> spectrum, T* samples, T* scratch) const noexcept;

private:
    Fft<T> half_;
    std::vector<T> twiddles_re_, twiddles_im_, inverse_twiddles_re_;
};

}  // namespace sincline::detail
