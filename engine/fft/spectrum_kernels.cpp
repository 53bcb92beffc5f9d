#include "engine/fft/spectrum_kernels.hpp"

#include "engine/core/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/fft/spectrum_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {
namespace spectra {
namespace hn = hwy::HWY_NAMESPACE;

/// Calls step(tag, i) for whole vectors, and then for single values.
template <class T, class Step>
HWY_INLINE void for_each(int count, Step step) {
    const hn::CappedTag<T, 64 / sizeof(T)> wide;
    constexpr auto width = static_cast<int>(hn::MaxLanes(wide));
    int i = 0;
    for (; i + width <= count; i += width) step(wide, i);
    for (; i < count; ++i) step(hn::CappedTag<T, 1>{}, i);
}

template <class T, bool Add>
HWY_FLATTEN void multiply(Split<const T> in, Split<const T> gains, Split<T> out, int count) {
    for_each<T>(count, [=](auto d, int i) HWY_ATTR {
        const auto in_re = hn::LoadU(d, in.re + i), in_im = hn::LoadU(d, in.im + i);
        const auto gain_re = hn::LoadU(d, gains.re + i);
        auto re = hn::Mul(in_re, gain_re), im = hn::Mul(in_im, gain_re);
        if (gains.im != nullptr) {
            const auto gain_im = hn::LoadU(d, gains.im + i);
            re = hn::NegMulAdd(in_im, gain_im, re);
            im = hn::MulAdd(in_re, gain_im, im);
        }
        hn::StoreU(Add ? hn::Add(re, hn::LoadU(d, out.re + i)) : re, d, out.re + i);
        hn::StoreU(Add ? hn::Add(im, hn::LoadU(d, out.im + i)) : im, d, out.im + i);
    });
}

template <class T>
constexpr SpectrumKernels<T> kernels{multiply<T, false>, multiply<T, true>};

}  // namespace spectra

const SpectrumKernels<float>* float_spectrum_kernels() {
    return &spectra::kernels<float>;
}

const SpectrumKernels<double>* double_spectrum_kernels() {
    return &spectra::kernels<double>;
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {

HWY_EXPORT(float_spectrum_kernels);
HWY_EXPORT(double_spectrum_kernels);

template <>
const SpectrumKernels<float>& spectrum_kernels() noexcept {
    return *HWY_DYNAMIC_DISPATCH(float_spectrum_kernels)();
}

template <>
const SpectrumKernels<double>& spectrum_kernels() noexcept {
    return *HWY_DYNAMIC_DISPATCH(double_spectrum_kernels)();
}

}  // namespace sincline::detail
#endif
