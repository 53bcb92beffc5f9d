#include "engine/processors/resample/clip_kernels.hpp"

#include "engine/core/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/processors/resample/clip_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "engine/core/in_register-inl.hpp"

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
using WideTag = hn::CappedTag<T, 64 / sizeof(T)>;
constexpr int tile_vectors = 3;

/// One tile of outputs of each row. The rows share each load of weights.
template <class T, int Rows>
HWY_NOINLINE void multiply_tile(const T* weights, const int* columns, const T* in, int frame,
                                int end, T* out, std::ptrdiff_t out_stride) {
    const WideTag<T> d;
    constexpr int width = static_cast<int>(hn::MaxLanes(d));
    // One float sum over the whole filter would miss `high`.
    constexpr int run = 64;
    const int first = frame;
    do {
        const bool adds = frame != first;
        hn::Vec<WideTag<T>> sums[Rows][tile_vectors];
        for (auto& row : sums) {
            for (auto& sum : row) sum = hn::Zero(d);
        }
        for (const int stop = HWY_MIN(frame + run, end); frame < stop; ++frame) {
            const T* const column = weights + columns[frame];
            hn::Vec<WideTag<T>> weight[tile_vectors];
            for (int v = 0; v < tile_vectors; ++v)
                weight[v] = in_register(hn::LoadU(d, column + v * width));
            HWY_UNROLL(8)
            for (int row = 0; row < Rows; ++row) {
                const auto x = hn::Set(d, in[row * MatrixView<T>::row_stride + frame]);
                for (int v = 0; v < tile_vectors; ++v)
                    sums[row][v] = hn::MulAdd(weight[v], x, sums[row][v]);
            }
        }
        HWY_UNROLL(8)
        for (int row = 0; row < Rows; ++row) {
            for (int v = 0; v < tile_vectors; ++v) {
                T* const to = out + row * out_stride + v * width;
                const auto total = adds ? hn::Add(sums[row][v], hn::Load(d, to)) : sums[row][v];
                // Adding zero turns -0 into 0, as the silence after a shorter row would.
                hn::Store(hn::Add(total, hn::Zero(d)), d, to);
            }
        }
    } while (frame < end);
}

template <class T>
bool all_finite(const T* in, int frames) {
    const WideTag<T> d;
    constexpr int width = static_cast<int>(hn::MaxLanes(d));
    // A product with zero is zero or NaN, and these bits then stay set.
    auto marks = hn::Zero(d);
    for (int frame = 0; frame < frames; frame += width) {
        const auto x = hn::IfThenElseZero(hn::FirstN(d, HWY_MIN(frames - frame, width)),
                                          hn::Load(d, in + frame));
        marks = hn::Or(marks, hn::Mul(x, hn::Zero(d)));
    }
    return hn::AllTrue(d, hn::Eq(marks, marks));
}

template <class T>
void multiply(const MatrixView<T>& matrix, const T* in, int rows, int frames, FrameRange outputs,
              T* out, std::ptrdiff_t out_stride) {
    constexpr int tile = tile_vectors * static_cast<int>(hn::MaxLanes(WideTag<T>{}));
    constexpr int most = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 4 : 8;  // by the registers
    static_assert(MatrixView<T>::tile % tile == 0);
    for (auto k = static_cast<int>(outputs.begin); k < outputs.end; k += tile, out += tile) {
        const int begin = HWY_MAX(k * matrix.down - matrix.trail, 0) / matrix.up;
        const int end =
            HWY_MIN(((k + tile - 1) * matrix.down + matrix.lead) / matrix.up + 1, frames);
        int row = 0;
        const auto take = [&](auto kernel, int count) {
            for (; row + count <= rows; row += count) {
                kernel(matrix.weights + k, matrix.columns, in + row * MatrixView<T>::row_stride,
                       begin, end, out + row * out_stride, out_stride);
            }
        };
        take(multiply_tile<T, most>, most);
        take(multiply_tile<T, 2>, 2);
        take(multiply_tile<T, 1>, 1);
    }
}

template <class T>
constexpr ClipKernels<T> kernels{decimate<T>, interpolate<T>, multiply<T>, all_finite<T>};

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
