#include "engine/batch/cpu/clip_kernels.hpp"

#include <type_traits>

#include "engine/core/codec.hpp"
#include "engine/core/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/batch/cpu/clip_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {
namespace clips {
namespace hn = hwy::HWY_NAMESPACE;

// A run of taps is a whole number of these.
template <class T>
using Tag = hn::CappedTag<T, 32 / sizeof(T)>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
constexpr int lanes = static_cast<int>(hn::MaxLanes(Tag<T>{}));

template <class T>
void scale(const T* HWY_RESTRICT in, const T* HWY_RESTRICT gains, T* HWY_RESTRICT out, int count) {
    for (int i = 0; i < count; ++i) out[i] = in[i] * gains[i];
}

template <class T>
void rotate(Split<const T> in, Split<const T> gains, T* HWY_RESTRICT re, T* HWY_RESTRICT im,
            int count) {
    for (int i = 0; i < count; ++i) {
        re[i] = in.re[i] * gains.re[i] - in.im[i] * gains.im[i];
        im[i] = in.re[i] * gains.im[i] + in.im[i] * gains.re[i];
    }
}

template <class T>
void multiply(Split<const T> in, Split<const T> gains, Split<T> out, int count) {
    if (gains.im != nullptr) return rotate(in, gains, out.re, out.im, count);
    scale(in.re, gains.re, out.re, count);
    scale(in.im, gains.re, out.im, count);
}

/// Lane i is the sum of the lanes of term(first + i), in an order that is the same for every i.
template <class T, int Count = lanes<T>, class Term>
HWY_INLINE Vector<T> sum_each(int first, const Term& term) {
    if constexpr (Count == 1) {
        return term(first);
    } else {
#if HWY_TARGET != HWY_SCALAR
        const Tag<T> d;
        if constexpr (Count * sizeof(T) == 32) {
            const auto a = sum_each<T, Count / 2>(first, term);
            const auto b = sum_each<T, Count / 2>(first + Count / 2, term);
            return hn::Add(hn::ConcatUpperLower(d, b, a), hn::ConcatLowerUpper(d, b, a));
        } else if constexpr (Count == 2) {
            const auto a = term(first), b = term(first + 8 / sizeof(T));
            return hn::Add(hn::InterleaveLower(d, a, b), hn::InterleaveUpper(d, a, b));
        } else {
            const auto a = sum_each<T, 2>(first, term), b = sum_each<T, 2>(first + 1, term);
            return hn::Add(hn::InterleaveLower(d, a, b), hn::InterleaveUpper(d, a, b));
        }
#endif
    }
}

template <class T>
void decimate(const T* in, const T* weights, int factor, T* out, int count) {
    const Tag<T> d;
    // Four sums hide the latency of an addition, and keep each sum short.
    constexpr int sums = 4, vectors = gridding_taps<T> / lanes<T>;
    for (int i = 0; i < count; ++i, in += factor) {
        Vector<T> sum[sums];
        for (Vector<T>& part : sum) part = hn::Zero(d);
        const auto add = [&](int part, int vector) HWY_ATTR {
            const int tap = vector * lanes<T>;
            sum[part] = hn::MulAdd(hn::Load(d, weights + tap), hn::LoadU(d, in + tap), sum[part]);
        };
        int vector = 0;
        for (; vector + sums <= vectors * factor; vector += sums) {
            for (int part = 0; part < sums; ++part) add(part, vector + part);
        }
        for (; vector < vectors * factor; ++vector) add(0, vector);
        const auto total = hn::Add(hn::Add(sum[0], sum[1]), hn::Add(sum[2], sum[3]));
        out[i] = hn::GetLane(hn::SumOfLanes(d, total));
    }
}

template <class T>
HWY_FLATTEN void interpolate(const T* in, const InterpolatorTable<T>& table, Fixed first,
                             Fixed step, T* out, int count) {
    using Table = InterpolatorTable<T>;
    const Tag<T> d;
    const int rounded = (count + interpolator_group - 1) / interpolator_group * interpolator_group;

    // Each output's place in its piece. The compiler turns this loop into vectors.
    HWY_ALIGN T offsets[most_interpolated];
    std::uint64_t within = first.part() << Table::piece_bits;
    for (int i = 0; i < rounded; ++i, within += step.part() << Table::piece_bits) {
        offsets[i] = static_cast<T>(static_cast<std::int32_t>(within >> 33U)) * T{0x1p-31};
    }

    in -= Table::before;
    for (int group = 0; group < count; group += lanes<T>) {
        Vector<T> products[lanes<T>];
        for (int i = 0; i < lanes<T>; ++i, first.value += step.value) {
            const T* samples = in + first.whole();
            const auto& weights = table.weights[first.part() >> (64 - Table::piece_bits)];
            const auto offset = hn::Set(d, offsets[group + i]);
            for (int tap = 0; tap < gridding_taps<T>; tap += lanes<T>) {
                auto weight = hn::Load(d, weights[Table::terms - 1] + tap);
                for (int term = Table::terms - 2; term >= 0; --term) {
                    weight = hn::MulAdd(weight, offset, hn::Load(d, weights[term] + tap));
                }
                const auto x = hn::LoadU(d, samples + tap);
                products[i] = tap == 0 ? hn::Mul(weight, x) : hn::MulAdd(weight, x, products[i]);
            }
        }
        hn::StoreU(sum_each<T>(0, [&](int i) HWY_ATTR { return products[i]; }), d, out + group);
    }
}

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
constexpr ClipKernels<T> kernels{multiply<T>, decimate<T>, interpolate<T>, decode<T>, encode<T>};

}  // namespace clips

const ClipKernels<float>* float_clip_kernels() {
    return &clips::kernels<float>;
}

const ClipKernels<double>* double_clip_kernels() {
    return &clips::kernels<double>;
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {

HWY_EXPORT(float_clip_kernels);
HWY_EXPORT(double_clip_kernels);

template <>
const ClipKernels<float>& clip_kernels() noexcept {
    return *HWY_DYNAMIC_DISPATCH(float_clip_kernels)();
}

template <>
const ClipKernels<double>& clip_kernels() noexcept {
    return *HWY_DYNAMIC_DISPATCH(double_clip_kernels)();
}

}  // namespace sincline::detail
#endif
