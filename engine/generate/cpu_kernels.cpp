#include "engine/generate/cpu_kernels.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/codec.hpp"
#include "engine/core/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/generate/cpu_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "engine/processors/amp/curves-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::generate::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
namespace curves = amp::HWY_NAMESPACE;
using curves::all;
using curves::lanes;
using curves::Tag;
using curves::Vector;

HWY_INLINE Vector load(const float* from) {
    return hn::LoadU(Tag{}, from);
}

HWY_INLINE Vector load(const std::uint16_t* from) {
    const hn::Rebind<hwy::float16_t, Tag> halves;
    return hn::PromoteTo(Tag{}, hn::LoadU(halves, reinterpret_cast<const hwy::float16_t*>(from)));
}

/// Some vectors of outputs for some rows. Each sum runs through the inputs in order, so the shape
/// of the tile changes no bit.
template <int Count, int Vectors, class Weight>
HWY_INLINE void tile(const Weight* weights, const float* bias, int inputs, Rows in, Rows out,
                     Store store) {
    Vector sums[Count][Vectors];
    for (int r = 0; r < Count; ++r) {
        for (int v = 0; v < Vectors; ++v) sums[r][v] = load(bias + v * lanes);
    }
    for (int i = 0; i < inputs; ++i, weights += panel) {
        Vector x[Count];
        for (int r = 0; r < Count; ++r) x[r] = all(in[r][i]);
        for (int v = 0; v < Vectors; ++v) {
            const Vector weight = load(weights + v * lanes);
            for (int r = 0; r < Count; ++r) sums[r][v] = hn::MulAdd(weight, x[r], sums[r][v]);
        }
    }
    for (int r = 0; r < Count; ++r) {
        for (int v = 0; v < Vectors; ++v) {
            Vector sum = sums[r][v];
            if (store == Store::add) sum = hn::Add(sum, load(out[r] + v * lanes));
            if (store == Store::relu) sum = hn::Max(sum, all(0));
            hn::StoreU(sum, Tag{}, out[r] + v * lanes);
        }
    }
}

/// Eight sums at a time hide the latency of a multiply-add.
template <int Count, class Weight>
HWY_NOINLINE void one_panel(const Weight* weights, const float* bias, int inputs, Rows in, Rows out,
                            Store store) {
    constexpr int vectors = std::min(8 / Count, panel / lanes);
    for (int o = 0; o < panel; o += vectors * lanes) {
        tile<Count, vectors>(weights + o, bias + o, inputs, in, out.from(o), store);
    }
}

template <class Weight>
void all_panels(const Matrix& matrix, const Weight* weights, Rows in, Rows out, int count,
                Store store) {
    const int inputs = matrix.inputs;
    for (int o = 0; o < matrix.outputs; o += panel, weights += std::ptrdiff_t{inputs} * panel) {
        for (int r = 0; r < count;) {
            const int rows = count - r >= 4 ? 4 : count - r >= 2 ? 2 : 1;
            const auto kernel = rows == 4   ? one_panel<4, Weight>
                                : rows == 2 ? one_panel<2, Weight>
                                            : one_panel<1, Weight>;
            kernel(weights, &matrix.bias[o], inputs, {in[r], in.stride}, {out[r] + o, out.stride},
                   store);
            r += rows;
        }
    }
}

void run_multiply(const Matrix& matrix, Rows in, Rows out, int count, Store store) {
    if (matrix.halves.size() > 0) {
        all_panels(matrix, matrix.halves.data(), in, out, count, store);
    } else {
        all_panels(matrix, matrix.floats.data(), in, out, count, store);
    }
}

void run_gate(const float* in, float* out, int channels) {
    for (int i = 0; i < channels; i += lanes) {
        const Vector open = curves::sigmoid(load(in + channels + i));
        hn::StoreU(hn::Mul(curves::tanh(load(in + i)), open), Tag{}, out + i);
    }
}

void run_tanh(float* values, int count) {
    for (int i = 0; i < count; i += lanes) {
        hn::StoreU(curves::tanh(load(values + i)), Tag{}, values + i);
    }
}

int run_choose(float* logits, int classes, float selector) {
    float peak = logits[0];
    bool finite = true;
    for (int i = 0; i < classes; ++i) {
        peak = std::max(peak, logits[i]);
        finite &= std::isfinite(logits[i]);
    }
    if (!finite) return classes / 2;
    for (int i = 0; i < classes; i += lanes) {
        const Vector below = curves::clamped(hn::Sub(load(logits + i), all(peak)), -120, 0);
        hn::StoreU(hn::Exp(Tag{}, below), Tag{}, logits + i);
    }
    float total = 0;
    for (int i = 0; i < classes; ++i) logits[i] = total += logits[i];
    return static_cast<int>(std::upper_bound(logits, logits + classes - 1, selector * total) -
                            logits);
}

void run_blend(const float* from, const float* to, float share, const float* bias, float* out,
               int count) {
    int i = 0;
    for (; i + lanes <= count; i += lanes) {
        const Vector start = load(from + i), way = hn::Sub(load(to + i), start);
        hn::StoreU(hn::MulAdd(way, all(share), hn::Add(start, load(bias + i))), Tag{}, out + i);
    }
    for (; i < count; ++i) out[i] = (to[i] - from[i]) * share + (from[i] + bias[i]);
}

}  // namespace sincline::detail::generate::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail::generate {
namespace {

template <class Stored, class Convert>
Aligned<Stored> in_panels(const Dense& dense, Convert convert) {
    const std::size_t inputs = dense.inputs;
    Aligned<Stored> panels{padded(dense.outputs) * inputs};
    Stored* to = panels.data();
    std::fill_n(to, panels.size(), Stored{});
    for (int o = 0; o < dense.outputs; ++o) {
        for (std::size_t i = 0; i < inputs; ++i) {
            to[(o / panel * inputs + i) * panel + o % panel] =
                convert(dense.weight[o * inputs + i]);
        }
    }
    return panels;
}

}  // namespace

Matrix::Matrix(const Dense& dense, bool round)
    : outputs{dense.outputs}, inputs{dense.inputs}, bias{dense.bias} {
    bias.resize(padded(outputs));
    const auto halve = [](float weight) { return Float16Codec::encode(weight); };
    const auto is_half = [&](float w) { return Float16Codec::decode<float>(halve(w)) == w; };
    if (round || std::ranges::all_of(dense.weight, is_half)) {
        halves = in_panels<std::uint16_t>(dense, halve);
    } else {
        floats = in_panels<float>(dense, [](float weight) { return weight; });
    }
}

HWY_EXPORT(run_multiply);
HWY_EXPORT(run_gate);
HWY_EXPORT(run_tanh);
HWY_EXPORT(run_choose);
HWY_EXPORT(run_blend);

void multiply(const Matrix& matrix, Rows in, Rows out, int count, Store store) noexcept {
    HWY_DYNAMIC_DISPATCH(run_multiply)(matrix, in, out, count, store);
}

void gate(const float* in, float* out, int channels) noexcept {
    HWY_DYNAMIC_DISPATCH(run_gate)(in, out, channels);
}

void apply_tanh(float* values, int count) noexcept {
    HWY_DYNAMIC_DISPATCH(run_tanh)(values, count);
}

int choose(float* logits, int classes, float selector) noexcept {
    return HWY_DYNAMIC_DISPATCH(run_choose)(logits, classes, selector);
}

void blend(const float* from, const float* to, float share, const float* bias, float* out,
           int count) noexcept {
    HWY_DYNAMIC_DISPATCH(run_blend)(from, to, share, bias, out, count);
}

}  // namespace sincline::detail::generate
#endif
