#include "engine/run/clips/sample_kernels.hpp"

#include <type_traits>

#include "engine/core/codec.hpp"
#include "engine/core/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/run/clips/sample_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {
namespace samples {
namespace hn = hwy::HWY_NAMESPACE;

/// With the stride known, the compiler turns these loops into vectors.
template <class Codec, class T>
bool decode_as(const void* from, std::ptrdiff_t stride, T* HWY_RESTRICT out, Frames count) {
    const auto* in = static_cast<const Codec::Stored*>(from);
    if (stride == 1) {
        for (Frames i = 0; i < count; ++i) out[i] = Codec::template decode<T>(in[i]);
    } else if (stride == 2) {
        for (Frames i = 0; i < count; ++i) out[i] = Codec::template decode<T>(in[2 * i]);
    }
    return stride == 1 || stride == 2;
}

template <class T>
bool decode(const void* in, SampleType type, std::ptrdiff_t stride, T* out, Frames count) {
    using enum SampleType;
    if (type == float32) return decode_as<FloatCodec<float>>(in, stride, out, count);
    if (type == float64) return decode_as<FloatCodec<double>>(in, stride, out, count);
    return type == int16 && decode_as<IntegerCodec<std::int16_t>>(in, stride, out, count);
}

void encode_int16(const float* in, std::int16_t* out, std::ptrdiff_t stride, Frames count) {
    const hn::CappedTag<float, 16> d;
    const hn::Rebind<std::int16_t, decltype(d)> narrow;
    constexpr auto width = static_cast<Frames>(hn::MaxLanes(d));
    Frames i = 0;
    for (; width > 1 && i + width <= count; i += width) {
        const auto scaled = hn::Mul(hn::LoadU(d, in + i), hn::Set(d, 32768.0F));
        const auto number = hn::IfThenElseZero(hn::Eq(scaled, scaled), scaled);
        const auto samples = hn::DemoteTo(narrow, hn::NearestInt(number));
        if (stride == 1) {
            hn::StoreU(samples, narrow, out + i);
        } else {
            std::int16_t together[width];
            hn::StoreU(samples, narrow, together);
            for (Frames j = 0; j < width; ++j) out[(i + j) * stride] = together[j];
        }
    }
    for (; i < count; ++i) out[i * stride] = IntegerCodec<std::int16_t>::encode(in[i]);
}

template <class Stored, class T>
void encode_floats(const T* HWY_RESTRICT in, Stored* out, Frames count) {
    for (Frames i = 0; i < count; ++i) out[i] = static_cast<Stored>(in[i]);
}

template <class T>
bool encode(const T* in, void* out, SampleType type, std::ptrdiff_t stride, Frames count) {
    if (type == SampleType::float32 && stride == 1) {
        encode_floats(in, static_cast<float*>(out), count);
        return true;
    }
    if (type == SampleType::float64 && stride == 1) {
        encode_floats(in, static_cast<double*>(out), count);
        return true;
    }
    if constexpr (std::is_same_v<T, float>) {
        if (type == SampleType::int16) {
            encode_int16(in, static_cast<std::int16_t*>(out), stride, count);
            return true;
        }
    }
    return false;
}

template <class T>
constexpr SampleKernels<T> kernels{decode<T>, encode<T>};

}  // namespace samples

const SampleKernels<float>* float_sample_kernels() {
    return &samples::kernels<float>;
}

const SampleKernels<double>* double_sample_kernels() {
    return &samples::kernels<double>;
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {

HWY_EXPORT(float_sample_kernels);
HWY_EXPORT(double_sample_kernels);

template <>
const SampleKernels<float>& sample_kernels() noexcept {
    return *HWY_DYNAMIC_DISPATCH(float_sample_kernels)();
}

template <>
const SampleKernels<double>& sample_kernels() noexcept {
    return *HWY_DYNAMIC_DISPATCH(double_sample_kernels)();
}

}  // namespace sincline::detail
#endif
