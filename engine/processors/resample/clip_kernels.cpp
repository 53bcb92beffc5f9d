#include "engine/processors/resample/clip_kernels.hpp"

#include "engine/core/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/processors/resample/clip_kernels.cpp"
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
HWY_FLATTEN void interpolate(const T* in, const InterpolatorTable<T>& table, Walk walk, T* out,
                             int count) {
    using Table = InterpolatorTable<T>;
    constexpr int taps = gridding_taps<T>;
    const Tag<T> d;
    const int rounded = (count + interpolator_group - 1) / interpolator_group * interpolator_group;

    // Worked out beforehand, since the compiler turns this loop into vectors.
    HWY_ALIGN std::uint32_t frames[Walk::span], pieces[Walk::span];
    HWY_ALIGN T offsets[Walk::span];
    for (int i = 0; i < rounded; ++i, walk.first += walk.step) {
        constexpr unsigned point = Walk::point - Table::piece_bits;
        const auto high = static_cast<std::uint32_t>(walk.first >> point);
        const auto low = static_cast<std::uint32_t>(walk.first >> (point - 32));
        frames[i] = high / Table::pieces;
        pieces[i] = high % Table::pieces * (Table::terms * taps);
        offsets[i] = static_cast<T>(static_cast<std::int32_t>(low / 2)) * T{0x1p-31};
    }

    in -= Table::before;
    for (std::ptrdiff_t group = 0; group < count; group += lanes<T>) {
        Vector<T> products[lanes<T>];
        for (int i = 0; i < lanes<T>; ++i) {
            const T* samples = in + frames[group + i];
            const T* weights = table.weights + pieces[group + i];
            const auto offset = hn::Set(d, offsets[group + i]);
            for (int tap = 0; tap < taps; tap += lanes<T>) {
                auto weight = hn::Load(d, weights + (Table::terms - 1) * taps + tap);
                for (int term = Table::terms - 2; term >= 0; --term) {
                    weight = hn::MulAdd(weight, offset, hn::Load(d, weights + term * taps + tap));
                }
                const auto x = hn::LoadU(d, samples + tap);
                products[i] = tap == 0 ? hn::Mul(weight, x) : hn::MulAdd(weight, x, products[i]);
            }
        }
        hn::StoreU(sum_each<T>(0, [&](int i) HWY_ATTR { return products[i]; }), d, out + group);
    }
}

template <class T>
constexpr ClipKernels<T> kernels{decimate<T>, interpolate<T>};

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
