// Transforms of a few points, in registers: each lane does its own. Highway includes this file
// once for each instruction set.
#if defined(SINCLINE_BUTTERFLIES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SINCLINE_BUTTERFLIES_INL
#undef SINCLINE_BUTTERFLIES_INL
#else
#define SINCLINE_BUTTERFLIES_INL
#endif

#include <hwy/highway.h>

#include "engine/fft/circle.hpp"

// The arrays below stay in registers only if their loops are unrolled.
#define SINCLINE_UNROLL _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE::fourier {
namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::CappedTag<T, 64 / sizeof(T)>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
constexpr int lanes = static_cast<int>(hn::MaxLanes(Tag<T>{}));

/// Of a square of vectors. Each round trades one bit of the row for one bit of the lane.
template <class T, int Width = lanes<T>>
HWY_INLINE void transpose([[maybe_unused]] Vector<T>* rows) {
#if HWY_TARGET != HWY_SCALAR
    const Tag<T> d;
    constexpr int count = lanes<T>, half = count / 2;
    // Without AVX-512, only shuffles within 16 bytes and of whole halves take one instruction.
    constexpr bool by_halves = sizeof(Vector<T>) == 32;
    Vector<T> next[count];
    SINCLINE_UNROLL
    for (int i = 0; i < half; ++i) {
        if constexpr (!by_halves) {
            next[i] = hn::ConcatEven(d, rows[2 * i + 1], rows[2 * i]);
            next[half + i] = hn::ConcatOdd(d, rows[2 * i + 1], rows[2 * i]);
        } else if constexpr (Width == 2) {
            next[i] = hn::ConcatLowerLower(d, rows[half + i], rows[i]);
            next[half + i] = hn::ConcatUpperUpper(d, rows[half + i], rows[i]);
        } else {
            const int from = i + i / (half / 2) * (half / 2);
            next[2 * i] = hn::InterleaveLower(d, rows[from], rows[from + half / 2]);
            next[2 * i + 1] = hn::InterleaveUpper(d, rows[from], rows[from + half / 2]);
        }
    }
    SINCLINE_UNROLL
    for (int i = 0; i < count; ++i) rows[i] = next[i];
    if constexpr (Width > 2) transpose<T, Width / 2>(rows);
#endif
}

template <class D>
struct Complex {
    // NOLINTNEXTLINE(modernize-use-equals-default): on Arm, a default one would lack our target
    HWY_INLINE Complex() {}
    HWY_INLINE Complex(hn::Vec<D> real, hn::Vec<D> imaginary) : re{real}, im{imaginary} {}

    hn::Vec<D> re, im;
};

template <int Size>
inline constexpr Circle<Size, long double> circle;

template <class D>
HWY_INLINE hn::Vec<D> constant(double value) {
    return hn::Set(D{}, static_cast<hn::TFromD<D>>(value));
}

template <class D>
HWY_INLINE Complex<D> add(Complex<D> a, Complex<D> b) {
    return {hn::Add(a.re, b.re), hn::Add(a.im, b.im)};
}

template <class D>
HWY_INLINE Complex<D> subtract(Complex<D> a, Complex<D> b) {
    return {hn::Sub(a.re, b.re), hn::Sub(a.im, b.im)};
}

template <class D>
HWY_INLINE Complex<D> multiply(Complex<D> a, Complex<D> b) {
    return {hn::NegMulAdd(a.im, b.im, hn::Mul(a.re, b.re)),
            hn::MulAdd(a.re, b.im, hn::Mul(a.im, b.re))};
}

/// a + factor * b
template <class D>
HWY_INLINE Complex<D> add_scaled(Complex<D> a, double factor, Complex<D> b) {
    const auto scale = constant<D>(factor);
    return {hn::MulAdd(scale, b.re, a.re), hn::MulAdd(scale, b.im, a.im)};
}

/// a - ib and a + ib
template <class D>
HWY_INLINE void cross(Complex<D> a, Complex<D> b, Complex<D>& minus, Complex<D>& plus) {
    minus = {hn::Add(a.re, b.im), hn::Sub(a.im, b.re)};
    plus = {hn::Sub(a.re, b.im), hn::Add(a.im, b.re)};
}

template <int Size, class D>
HWY_INLINE void butterfly(Complex<D>* x);

/// Points j and Size - j share their cosines and sines.
template <int Size, class D>
HWY_INLINE void odd_butterfly(Complex<D>* x) {
    constexpr int half = Size / 2;
    const Complex<D> first = x[0];
    Complex<D> sums[half + 1], differences[half + 1];
    SINCLINE_UNROLL
    for (int j = 1; j <= half; ++j) {
        sums[j] = add(x[j], x[Size - j]);
        differences[j] = subtract(x[j], x[Size - j]);
        x[0] = add(x[0], sums[j]);
    }
    SINCLINE_UNROLL
    for (int k = 1; k <= half; ++k) {
        // The first sine is taken out of the sum, and comes back in the last additions for free.
        const double sine = circle<Size>.sin[k];
        Complex<D> even = add_scaled(first, circle<Size>.cos[k], sums[1]), odd = differences[1];
        SINCLINE_UNROLL
        for (int j = 2; j <= half; ++j) {
            even = add_scaled(even, circle<Size>.cos[j * k % Size], sums[j]);
            odd = add_scaled(odd, circle<Size>.sin[j * k % Size] / sine, differences[j]);
        }
        const auto scale = constant<D>(sine);
        x[k] = {hn::MulAdd(scale, odd.im, even.re), hn::NegMulAdd(scale, odd.re, even.im)};
        x[Size - k] = {hn::NegMulAdd(scale, odd.im, even.re), hn::MulAdd(scale, odd.re, even.im)};
    }
}

template <int Size, class D>
HWY_INLINE void even_butterfly(Complex<D>* x) {
    constexpr int half = Size / 2;
    // If the halves are odd in size, starting the second in the middle leaves it no twiddles.
    constexpr bool coprime = half % 2 == 1;
    Complex<D> a[half], b[half];
    SINCLINE_UNROLL
    for (int j = 0; j < half; ++j) {
        a[j] = x[2 * j];
        b[j] = x[(2 * j + (coprime ? half : 1)) % Size];
    }
    butterfly<half>(a);
    butterfly<half>(b);
    SINCLINE_UNROLL
    for (int k = 0; k < half; ++k) {
        if (coprime || k == 0) {
            x[k + k % 2 * half] = add(a[k], b[k]);
            x[k + (k + 1) % 2 * half] = subtract(a[k], b[k]);
        } else if (2 * k == half) {
            cross(a[k], b[k], x[k], x[k + half]);
        } else {
            const auto tangent = constant<D>(circle<Size>.sin[k] / circle<Size>.cos[k]);
            const Complex<D> turned{hn::MulAdd(tangent, b[k].im, b[k].re),
                                    hn::NegMulAdd(tangent, b[k].re, b[k].im)};
            x[k] = add_scaled(a[k], circle<Size>.cos[k], turned);
            x[k + half] = add_scaled(a[k], -circle<Size>.cos[k], turned);
        }
    }
}

/// The forward transform, in place.
template <int Size, class D>
HWY_INLINE void butterfly([[maybe_unused]] Complex<D>* x) {
    if constexpr (Size % 2 == 0) {
        even_butterfly<Size>(x);
    } else if constexpr (Size > 1) {
        odd_butterfly<Size>(x);
    }
}

}  // namespace sincline::detail::HWY_NAMESPACE::fourier
HWY_AFTER_NAMESPACE();

#endif
