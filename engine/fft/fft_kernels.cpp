#include "engine/fft/fft_kernels.hpp"

#include <algorithm>

#include "engine/core/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/fft/fft_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "engine/fft/butterflies-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE::fourier {

template <class T>
using Point = Complex<Tag<T>>;

template <class T>
HWY_INLINE Point<T> load(const T* re, const T* im) {
    return {hn::LoadU(Tag<T>{}, re), hn::LoadU(Tag<T>{}, im)};
}

template <class T>
HWY_INLINE void store(Point<T> point, T* re, T* im) {
    hn::StoreU(point.re, Tag<T>{}, re);
    hn::StoreU(point.im, Tag<T>{}, im);
}

template <class T>
HWY_NOINLINE void across_lanes(Split<const T> in, Split<T> out, std::ptrdiff_t stride, int rows,
                               const T* twiddles, const int* places) {
    constexpr int count = lanes<T>;
    for (int tile = 0; tile < rows; tile += count) {
        const int first = HWY_MIN(tile, rows - count);
        Point<T> x[count];
        SINCLINE_UNROLL
        for (int j = 0; j < count; ++j) {
            x[j] = load(in.re + first + j * stride, in.im + first + j * stride);
        }
        butterfly<count>(x);
        Vector<T> re[count], im[count];
        SINCLINE_UNROLL
        for (int j = 0; j < count; ++j) {
            if (j > 0) {
                x[j] = multiply(x[j], load(twiddles, twiddles + count));
                twiddles += 2 * count;
            }
            re[j] = x[j].re;
            im[j] = x[j].im;
        }
        transpose<T>(re);
        SINCLINE_UNROLL
        for (int j = 0; j < count; ++j) hn::StoreU(re[j], Tag<T>{}, out.re + places[first + j]);
        transpose<T>(im);
        SINCLINE_UNROLL
        for (int j = 0; j < count; ++j) hn::StoreU(im[j], Tag<T>{}, out.im + places[first + j]);
    }
}

/// With fewer rows than lanes, a whole tile would reach outside the caller's memory.
template <class T>
HWY_NOINLINE void across_few_lanes(const FftTables<T>& tables, Split<const T> in, Split<T> out) {
    constexpr int count = lanes<T>, area = count * count;
    const int size = tables.rows * count;
    HWY_ALIGN T padded[2][area], result[2][area];
    int places[count];
    for (int j = 0; j < count; ++j) places[j] = j < tables.rows ? tables.places[j] : j * count;
    for (int i = 0; i < size; i += count) {
        store<T>(load(in.re + i, in.im + i), padded[0] + i, padded[1] + i);
    }
    store<T>({hn::Zero(Tag<T>{}), hn::Zero(Tag<T>{})}, padded[0] + size, padded[1] + size);
    across_lanes<T>({padded[0], padded[1]}, {result[0], result[1]}, tables.rows, count,
                    tables.twiddles.data(), places);
    for (int i = 0; i < size; i += count) {
        store<T>(load(result[0] + i, result[1] + i), out.re + i, out.im + i);
    }
}

template <class T, int Radix, bool Twiddled>
HWY_NOINLINE void down_columns(Split<T> data, int rows, int span, const T* table) {
    const Tag<T> d;
    const std::ptrdiff_t stride = Twiddled ? span * lanes<T> : lanes<T>;
    for (std::ptrdiff_t group = 0; group < rows * lanes<T>; group += stride * Radix) {
        const T* twiddles = table;
        for (std::ptrdiff_t at = group; at < group + stride; at += lanes<T>) {
            T *const re = data.re + at, *const im = data.im + at;
            Point<T> x[Radix];
            SINCLINE_UNROLL
            for (int j = 0; j < Radix; ++j) {
                x[j] = load(re + j * stride, im + j * stride);
                if (Twiddled && j > 0) {
                    x[j] = multiply(x[j], {hn::Set(d, twiddles[0]), hn::Set(d, twiddles[1])});
                    twiddles += 2;
                }
            }
            butterfly<Radix>(x);
            SINCLINE_UNROLL
            for (int j = 0; j < Radix; ++j) store<T>(x[j], re + j * stride, im + j * stride);
        }
    }
}

template <class T, int Radix = 8>
void run_pass(const typename FftTables<T>::Pass& pass, Split<T> data, int rows) {
    if (pass.radix != Radix) {
        if constexpr (Radix > 2) run_pass<T, Radix - 1>(pass, data, rows);
    } else if (pass.span == 1) {
        down_columns<T, Radix, false>(data, rows, 1, nullptr);
    } else {
        down_columns<T, Radix, true>(data, rows, pass.span, pass.twiddles.data());
    }
}

template <class T>
void transform(const FftTables<T>& tables, Split<const T> in, Split<T> out) {
    if (tables.rows < lanes<T>) {
        across_few_lanes(tables, in, out);
    } else {
        across_lanes(in, out, tables.rows, tables.rows, tables.twiddles.data(),
                     tables.places.data());
    }
    for (const auto& pass : tables.passes) run_pass<T>(pass, out, tables.rows);
}

template <class T>
void unzip(const T* samples, Split<T> pairs, int count) {
    for (int i = 0; i < count; i += lanes<T>) {
        Point<T> x;
        hn::LoadInterleaved2(Tag<T>{}, samples + 2 * i, x.re, x.im);
        store<T>(x, pairs.re + i, pairs.im + i);
    }
}

template <class T>
void zip(Split<const T> pairs, T* samples, int count) {
    for (int i = 0; i < count; i += lanes<T>) {
        const Point<T> x = load(pairs.re + i, pairs.im + i);
        hn::StoreInterleaved2(x.re, x.im, Tag<T>{}, samples + 2 * i);
    }
}

template <class T>
HWY_INLINE Point<T> reversed(Point<T> x) {
    return {hn::Reverse(Tag<T>{}, x.re), hn::Reverse(Tag<T>{}, x.im)};
}

/// Bins k and count - k come from each other. The two runs of vectors meet in the middle.
template <class T>
void untangle(Split<const T> in, Split<T> out, Split<const T> twiddles, T gain, int count) {
    const auto scale = hn::Set(Tag<T>{}, gain);
    for (int low = 1; low <= count / 2; low += lanes<T>) {
        const int high = count - low - (lanes<T> - 1);
        const Point<T> a = load(in.re + low, in.im + low);
        const Point<T> b = reversed<T>(load(in.re + high, in.im + high));
        const Point<T> even{hn::Add(a.re, b.re), hn::Sub(a.im, b.im)};
        const Point<T> odd = multiply({hn::Add(a.im, b.im), hn::Sub(b.re, a.re)},
                                      load(twiddles.re + low, twiddles.im + low));
        const Point<T> sum = add(even, odd);
        const Point<T> rest{hn::Sub(even.re, odd.re), hn::Sub(odd.im, even.im)};
        store<T>(reversed<T>({hn::Mul(scale, rest.re), hn::Mul(scale, rest.im)}), out.re + high,
                 out.im + high);
        store<T>({hn::Mul(scale, sum.re), hn::Mul(scale, sum.im)}, out.re + low, out.im + low);
    }
}

template <class T>
constexpr FftKernels<T> kernels{lanes<T>, transform<T>, unzip<T>, zip<T>, untangle<T>};

}  // namespace sincline::detail::HWY_NAMESPACE::fourier

namespace sincline::detail::HWY_NAMESPACE {

const FftKernels<float>* float_fft_kernels() {
    return &fourier::kernels<float>;
}

const FftKernels<double>* double_fft_kernels() {
    return &fourier::kernels<double>;
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {

HWY_EXPORT(float_fft_kernels);
HWY_EXPORT(double_fft_kernels);

template <>
const FftKernels<float>& fft_kernels() noexcept {
    return *HWY_DYNAMIC_DISPATCH(float_fft_kernels)();
}

template <>
const FftKernels<double>& fft_kernels() noexcept {
    return *HWY_DYNAMIC_DISPATCH(double_fft_kernels)();
}

}  // namespace sincline::detail
#endif
