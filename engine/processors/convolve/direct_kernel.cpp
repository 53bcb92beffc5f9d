#include "engine/processors/convolve/direct_kernel.hpp"

#include "engine/core/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/processors/convolve/direct_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "engine/processors/convolve/direct_taps-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {

template <class T>
void convolve_run(const T* taps, int count, const T* in, T* out, int frames, bool adds) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::CappedTag<T, 64 / sizeof(T)> d;
    constexpr int width = static_cast<int>(hn::MaxLanes(d)), vectors = 8;
    static_assert(direct_pass_frames % (vectors * width) == 0);
    for (int frame = 0; frame < frames; frame += vectors * width) {
        const T* const x = in + frame;
        hn::Vec<decltype(d)> sums[vectors];
        for (auto& sum : sums) sum = hn::Zero(d);
        for (int first = 0; first < count; first += 4 * width) {
            const auto end = [&](int together) {
                return HWY_MIN(first + width, count - (together - 1) * width);
            };
            int tap = first;
            for (; tap < end(4); ++tap) add_spaced_taps<4>(d, taps + tap, x - tap, sums);
            for (; tap < end(3); ++tap) add_spaced_taps<3>(d, taps + tap, x - tap, sums);
            for (; tap < end(2); ++tap) add_spaced_taps<2>(d, taps + tap, x - tap, sums);
            for (; tap < end(1); ++tap) add_spaced_taps<1>(d, taps + tap, x - tap, sums);
        }
        HWY_UNROLL(8)
        for (int v = 0; v < vectors; ++v) {
            T* const to = out + frame + v * width;
            hn::StoreU(adds ? hn::Add(sums[v], hn::LoadU(d, to)) : sums[v], d, to);
        }
    }
}

int float_direct_lanes() {
    return static_cast<int>(MaxLanes(hwy::HWY_NAMESPACE::CappedTag<float, 16>{}));
}

DirectKernel<float> float_direct_kernel() {
    return convolve_run<float>;
}

DirectKernel<double> double_direct_kernel() {
    return convolve_run<double>;
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {

HWY_EXPORT(float_direct_kernel);
HWY_EXPORT(double_direct_kernel);
HWY_EXPORT(float_direct_lanes);

int direct_kernel_lanes() noexcept {
    return HWY_DYNAMIC_DISPATCH(float_direct_lanes)();
}

template <>
DirectKernel<float> direct_kernel() noexcept {
    return HWY_DYNAMIC_DISPATCH(float_direct_kernel)();
}

template <>
DirectKernel<double> direct_kernel() noexcept {
    return HWY_DYNAMIC_DISPATCH(double_direct_kernel)();
}

}  // namespace sincline::detail
#endif
