#include "engine/processors/amp/lstm_kernel.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include "engine/core/simd_targets.hpp"
#include "engine/processors/amp/model.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/processors/amp/lstm_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "engine/processors/amp/curves-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::amp::HWY_NAMESPACE {

/// A vector's width of cells has a vector for each of the four gates. Fewer cells share two
/// vectors, or one, if they fit.
constexpr int gate_vectors(int cells) {
    const int rest = cells % lanes;
    return cells / lanes * 4 + (rest == 0 ? 0 : 4 * rest <= lanes ? 1 : 2 * rest <= lanes ? 2 : 4);
}

/// The sums that stay in registers. A wider layer takes several passes for each frame.
constexpr int most_gate_vectors = 12, most_cells = most_gate_vectors / 4 * lanes;

constexpr int cells_per_pass(int hidden) {
    const int passes = (hidden + most_cells - 1) / most_cells;
    return round_up((hidden + passes - 1) / passes, lanes);
}

/// Each pass has all its rows together. The gate g is doubled, so that all go through one curve.
void pack_lstm(const Op& op, const float* from, std::vector<float>& to) {
    const int hidden = op.out.channels, rows = 1 + op.in.channels + hidden;
    for (int pass = 0; pass < hidden; pass += cells_per_pass(hidden)) {
        const int end = std::min(pass + cells_per_pass(hidden), hidden);
        for (int row = 0; row < rows; ++row) {
            for (int first = pass; first < end; first += lanes) {
                const int width = gate_vectors(std::min(end - first, lanes)) * lanes / 4;
                for (int i = 0; i < 4 * width; ++i) {
                    const int gate = i / width, cell = first + i % width;
                    const float weight = cell < end ? from[(4 * row + gate) * hidden + cell] : 0;
                    to.push_back(gate == 2 ? 2 * weight : weight);
                }
            }
        }
    }
}

/// gain * tanh(x / 2), given gain * x, for a gain that is not negative. It is the fit of tanh() in
/// fewer dependent steps. Its ends are exact, so a shut gate does not leak, and no NaN from an
/// overflow gets into the state.
HWY_INLINE Vector tanh_of_half(Vector x, Vector gain, Vector scaled_x) {
    const Vector u = hn::Mul(x, x), u2 = hn::Mul(u, u);
    const auto high = [&](float k2, float k3, float k4) HWY_ATTR {
        return hn::MulAdd(u2, all(k4), hn::MulAdd(u, all(k3), all(k2)));
    };
    const Vector p =
        hn::MulAdd(hn::Mul(scaled_x, u2), high(fits::p2 / 16, fits::p3 / 64, fits::p4 / 256),
                   hn::Mul(scaled_x, hn::MulAdd(u, all(fits::p1 / 4), all(1))));
    const Vector q = hn::MulAdd(u2, high(fits::q2 / 8, fits::q3 / 32, fits::q4 / 128),
                                hn::MulAdd(u, all(fits::q1 / 2), all(2)));
    return hn::IfThenElse(hn::Lt(u, all(fits::sigmoid_end * fits::sigmoid_end)), hn::Div(p, q),
                          hn::CopySignToAbs(gain, x));
}

/// Calls `body` with each number below Count, as a constant, so that arrays stay in registers.
template <int Count, class Body>
HWY_INLINE void unrolled(Body body) {
    if constexpr (Count > 0) {
        unrolled<Count - 1>(body);
        body(std::integral_constant<int, Count - 1>{});
    }
}

/// A layer during one chunk, or the cells of one pass.
struct LstmPass {
    LstmPass() = default;
    LstmPass(const Step& step, const Chunk& chunk)
        : bias{chunk.weights + step.weights},
          weights{bias + gate_vectors(step.out.channels) * lanes},
          in{chunk.at(step.in)},
          out{chunk.at(step.out)},
          in_stride{step.in.stride},
          out_stride{step.out.stride},
          inputs{step.in.channels},
          hidden{step.out.channels},
          padded{round_up(hidden, widest)},
          first{0},
          end{hidden},
          bias_stride{0},
          bias_frame{0},
          state{chunk.state + step.cells} {}

    /// Before frame t. It takes turns between two places, so that no pass overwrites what another
    /// reads.
    [[nodiscard]] float* h(int t) const { return state + (t & 1) * 2 * padded; }
    [[nodiscard]] float* c() const { return state + padded; }

    void write_output(int t) const {
        const float *from = h(t + 1) + first, *last = h(t + 1) + end;
        const std::ptrdiff_t stride = out_stride;
        float* to = out + first * stride + t;
#pragma GCC unroll 4
        for (; from != last; ++from, to += stride) std::memcpy(to, from, sizeof *to);
    }

    void finish_chunk(int frames) const {
        write_output(frames - 1);
        std::memmove(h(0), h(frames), hidden * sizeof(float));
    }

    const float *bias, *weights, *in;
    float* out;
    std::ptrdiff_t in_stride, out_stride;
    int inputs, hidden, padded;
    int first, end;               ///< Its cells.
    int bias_stride, bias_frame;  ///< For a bias that differs from frame to frame.
    float* state;
};

/// One frame of one pass.
template <int Vectors>
struct Gates {
    /// Few sums are kept in several parts, so that no multiply-add waits for another.
    static constexpr int parts = Vectors >= 8 ? 1 : Vectors >= 4 ? 2 : 4;

    HWY_INLINE void sum(const LstmPass& pass, const float* in, std::ptrdiff_t in_stride, int t) {
        const float* bias = pass.bias + (t - pass.bias_frame) * pass.bias_stride;
        const float* weights = pass.weights;
        Vector sums[parts][Vectors];
        unrolled<parts * Vectors>([&](int i) HWY_ATTR {
            sums[i / Vectors][i % Vectors] =
                i < Vectors ? hn::Load(Tag{}, bias + i * lanes) : all(0);
        });
        const auto add_rows = [&](const float* x, std::ptrdiff_t stride, int count) HWY_ATTR {
            const auto add_row = [&](int part) HWY_ATTR {
                const Vector value = all(*x);
                x += stride;
                unrolled<Vectors>([&](int v) HWY_ATTR {
                    sums[part][v] =
                        hn::MulAdd(hn::Load(Tag{}, weights + v * lanes), value, sums[part][v]);
                });
                weights += Vectors * lanes;
            };
            for (; count >= parts; count -= parts) unrolled<parts>(add_row);
            unrolled<parts - 1>([&](int part) HWY_ATTR {
                if (part < count) add_row(part);
            });
        };
        add_rows(in, in_stride, pass.inputs);
        add_rows(pass.h(t), 1, pass.hidden);
        unrolled<Vectors>([&](int v) HWY_ATTR {
            values[v] = sums[0][v];
            if constexpr (parts > 1) values[v] = hn::Add(values[v], sums[1][v]);
            if constexpr (parts > 2)
                values[v] = hn::Add(values[v], hn::Add(sums[2][v], sums[3][v]));
        });
    }

    HWY_INLINE void activate() {
        unrolled<Vectors>([&](int v)
                              HWY_ATTR { values[v] = tanh_of_half(values[v], all(1), values[v]); });
    }

    /// Of the cells of one group, in the first lanes.
    HWY_INLINE Vector gate(int group, int index) const {
        const int vectors = std::min(Vectors - 4 * group, 4);
        const Vector holder = values[4 * group + index * vectors / 4];
        const int first = index * vectors % 4 * lanes / 4;
        if (first == 0) return holder;
        const hn::RebindToSigned<Tag> whole;
        const auto from = hn::And(hn::Iota(whole, first), hn::Set(whole, lanes - 1));
        return hn::TableLookupLanes(holder, hn::IndicesFromVec(Tag{}, from));
    }

    /// A sigmoid is (1 + tanh(x / 2)) / 2.
    HWY_INLINE void update_state(const LstmPass& pass, int t) const {
        unrolled<(Vectors + 3) / 4>([&](int group) HWY_ATTR {
            const int cell = pass.first + group * lanes;
            const Vector half = all(0.5F), c = hn::LoadU(Tag{}, pass.c() + cell),
                         g = gate(group, 2);
            const Vector twice_c =
                hn::Add(hn::MulAdd(gate(group, 0), g, g), hn::MulAdd(gate(group, 1), c, c));
            const Vector o = hn::MulAdd(gate(group, 3), half, half);
            hn::StoreU(tanh_of_half(twice_c, o, hn::Mul(o, twice_c)), Tag{}, pass.h(t + 1) + cell);
            hn::StoreU(hn::Mul(twice_c, half), Tag{}, pass.c() + cell);
        });
    }

    Vector values[Vectors];
};

/// Each frame's output is written during the next, so that the copy waits for nothing. The last
/// of a chunk is left to the caller.
template <int Vectors>
HWY_NOINLINE HWY_FLATTEN void run_pass(const LstmPass& pass, int begin, int end) {
    for (int t = begin; t < end; ++t) {
        Gates<Vectors> gates{};
        gates.sum(pass, pass.in + t, pass.in_stride, t);
        gates.activate();
        gates.update_state(pass, t);
        if (t > 0) pass.write_output(t - 1);
    }
}

/// Sums the bias and the input for these frames, and leaves the pass to start from those sums.
template <int Vectors>
HWY_NOINLINE HWY_FLATTEN void sum_inputs(LstmPass& pass, int begin, int end, float* sums) {
    constexpr int row = Vectors * lanes;
    LstmPass inputs_alone = pass;
    inputs_alone.hidden = 0;
    for (int t = begin; t < end; ++t) {
        Gates<Vectors> gates{};
        gates.sum(inputs_alone, inputs_alone.in + t, inputs_alone.in_stride, t);
        unrolled<Vectors>([&](int v) HWY_ATTR {
            hn::Store(gates.values[v], Tag{}, sums + (t - begin) * row + v * lanes);
        });
    }
    pass.bias = sums;
    pass.bias_stride = row;
    pass.bias_frame = begin;
    pass.weights += std::exchange(pass.inputs, 0) * row;
}

/// Two passes, with the second a frame and a half behind, so that each one's sums fill the waits of
/// the other's activations. The bits are those of run_pass(). If they are `stacked` layers, the
/// second reads the first's h, which then need not be written out. Otherwise they are instances.
template <int Vectors>
HWY_NOINLINE HWY_FLATTEN void run_pair(const LstmPass first, const LstmPass second, bool stacked,
                                       int frames) {
    run_pass<Vectors>(first, 0, 1);
    Gates<Vectors> ahead{}, behind{};
    for (Vector& value : behind.values) value = all(0);  // Braces leave NEON's as they are.
    const std::ptrdiff_t second_stride = stacked ? 1 : second.in_stride;
    for (int t = 1; t < frames; ++t) {
        ahead.sum(first, first.in + t, first.in_stride, t);
        if (t > 1) behind.update_state(second, t - 2);
        ahead.activate();
        behind.sum(second, stacked ? first.h(t) : second.in + (t - 1), second_stride, t - 1);
        ahead.update_state(first, t);
        behind.activate();
        if (!stacked) first.write_output(t - 1);
        if (t > 1) second.write_output(t - 2);
    }
    if (frames > 1) behind.update_state(second, frames - 2);
    first.finish_chunk(frames);
    run_pass<Vectors>(second, frames - 1, frames);
    second.finish_chunk(frames);
}

/// Calls `body` with gate_vectors() as a constant.
template <int Vectors = most_gate_vectors, class Body>
HWY_INLINE void with_gate_vectors(int cells, Body body) {
    if constexpr (Vectors % 4 != 3) {
        if (gate_vectors(cells) == Vectors) return body(std::integral_constant<int, Vectors>{});
    }
    if constexpr (Vectors > 1) with_gate_vectors<Vectors - 1>(cells, body);
}

/// If the weights overflow the nearest cache, the input's go first, for several frames at once.
constexpr bool sums_inputs_first(int inputs, int hidden) {
    constexpr int cached_weights = 8192;
    return 2 * inputs >= hidden && 4 * hidden * (inputs + hidden) > cached_weights;
}

void run_layer(const LstmPass& layer, int frames) {
    constexpr int buffered_sums = 4096;
    static_assert(4 * limits::width <= buffered_sums);
    const int rows = layer.inputs + layer.hidden;
    const bool buffered = sums_inputs_first(layer.inputs, layer.hidden);
    const int tile = buffered ? buffered_sums / (4 * layer.padded) : frames;
    HWY_ALIGN float buffer[buffered_sums];

    struct {
        LstmPass pass;
        void (*run)(const LstmPass&, int, int);
    } passes[limits::width / most_cells + 1];
    const int cells = cells_per_pass(layer.hidden), count = (layer.hidden + cells - 1) / cells;
    for (int begin = 0; begin < frames; begin += tile) {
        const int end = std::min(begin + tile, frames);
        for (int i = 0; i < count; ++i) {
            LstmPass& pass = passes[i].pass = layer;
            pass.first = i * cells;
            pass.end = std::min(pass.first + cells, layer.hidden);
            pass.bias += 4 * pass.first * (1 + rows);
            with_gate_vectors(pass.end - pass.first, [&](auto vectors) HWY_ATTR {
                passes[i].run = run_pass<vectors>;
                pass.weights = pass.bias + vectors * lanes;
                if (buffered) sum_inputs<vectors>(pass, begin, end, buffer + 4 * pass.first * tile);
            });
        }
        const int turn = count == 1 ? end - begin : 1;
        for (int t = begin; t < end; t += turn) {
            // To and fro, so that each frame begins with the weights that were cached last.
            for (int i = 0; i < count; ++i) {
                const auto& [pass, run] = passes[t % 2 == 0 ? i : count - 1 - i];
                run(pass, t, t + turn);
            }
        }
    }
    layer.finish_chunk(frames);
}

/// Two LSTMs in a row are layers of one model, and so are equally wide.
std::size_t run_lstms(std::span<const Step> steps, std::span<const Chunk> chunks) {
    // Wider layers seldom wait. The weights of two that are stacked must fit the nearest cache.
    constexpr int most_paired_vectors = 8, most_stacked_cells = 24;
    const Step& step = steps[0];
    const int frames = chunks[0].frames, hidden = step.out.channels;
    const bool stacked =
        steps.size() > 1 && steps[1].kind == OpKind::lstm && hidden <= most_stacked_cells;
    if (gate_vectors(hidden) > most_paired_vectors || sums_inputs_first(step.in.channels, hidden) ||
        (!stacked && chunks.size() == 1)) {
        for (const Chunk& chunk : chunks) run_layer({step, chunk}, frames);
        return 1;
    }
    with_gate_vectors<most_paired_vectors>(hidden, [&](auto vectors) HWY_ATTR {
        if (!stacked) return run_pair<vectors>({step, chunks[0]}, {step, chunks[1]}, false, frames);
        for (const Chunk& chunk : chunks)
            run_pair<vectors>({step, chunk}, {steps[1], chunk}, true, frames);
    });
    return stacked ? 2 : 1;
}

const LstmKernel* own_lstm_kernel() {
    static constexpr LstmKernel kernel{pack_lstm, run_lstms};
    return &kernel;
}

}  // namespace sincline::detail::amp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail::amp {

HWY_EXPORT(own_lstm_kernel);

const LstmKernel& lstm_kernel() noexcept {
    return *HWY_DYNAMIC_DISPATCH(own_lstm_kernel)();
}

}  // namespace sincline::detail::amp
#endif
