// The inner loop of direct convolution, for streams and for clips.
#if defined(SINCLINE_DIRECT_TAPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SINCLINE_DIRECT_TAPS_INL
#undef SINCLINE_DIRECT_TAPS_INL
#else
#define SINCLINE_DIRECT_TAPS_INL
#endif

#include <hwy/highway.h>

#include "engine/core/in_register-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {

/// Adds `Taps` taps to consecutive vectors of output. They lie a vector apart, so they meet the
/// same vectors of input and share those loads. `x` is what the first tap meets in the first frame.
template <int Taps, int Vectors, class D, class T>
HWY_INLINE void add_spaced_taps(D d, const T* taps, const T* x,
                                hwy::HWY_NAMESPACE::Vec<D> (&sums)[Vectors]) {
    namespace hn = hwy::HWY_NAMESPACE;
    constexpr int width = static_cast<int>(hn::MaxLanes(D{}));
    hn::Vec<D> h[Taps];
    for (int k = 0; k < Taps; ++k) h[k] = hn::Set(d, taps[k * width]);
    HWY_UNROLL(16)
    for (int at = 1 - Taps; at < Vectors; ++at) {
        const auto input = in_register(hn::LoadU(d, x + at * width));
        HWY_UNROLL(4)
        for (int k = 0; k < Taps; ++k) {
            if (at + k >= 0 && at + k < Vectors)
                sums[at + k] = hn::MulAdd(h[k], input, sums[at + k]);
        }
    }
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
