#include "engine/processors/amp/cpu_kernels.hpp"

#include <cstddef>

#include "engine/core/simd_targets.hpp"
#include "engine/processors/amp/lstm_kernel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/processors/amp/cpu_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "engine/core/in_register-inl.hpp"
#include "engine/processors/amp/curves-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::amp::HWY_NAMESPACE {

using detail::HWY_NAMESPACE::in_register;
static_assert(lanes <= widest);

HWY_INLINE Vector load(const float* from) {
    return hn::LoadU(Tag{}, from);
}

HWY_INLINE void store(Vector value, float* to) {
    hn::StoreU(value, Tag{}, to);
}

/// A place during one chunk. Copied out, since any store of a vector might alias the step.
struct Rows {
    Rows(const Chunk& chunk, const Place& place)
        : first{chunk.at(place)}, stride{place.stride}, channels{place.channels} {}
    HWY_INLINE float* operator[](int channel) const { return first + channel * stride; }

    float* first;
    std::ptrdiff_t stride;
    int channels;
};

/// Sums that stay in registers: a strip's outputs, for some vectors of frames.
template <int Outputs, int Vectors>
struct Tile {
    /// Returns the weights that follow.
    HWY_INLINE const float* gather(const float* x, std::ptrdiff_t stride, int channels,
                                   const float* weights) {
        for (const float* end = weights + channels * Outputs; weights != end;
             weights += Outputs, x += stride) {
            Vector w[Outputs];
            for (int o = 0; o < Outputs; ++o) w[o] = all(weights[o]);
            for (int v = 0; v < Vectors; ++v) {
                const Vector frames = in_register(load(x + v * lanes));
                for (int o = 0; o < Outputs; ++o) sums[o][v] = hn::MulAdd(w[o], frames, sums[o][v]);
            }
        }
        return weights;
    }

    Vector sums[Outputs][Vectors];
};

/// Runs the strip that begins at `output`, from frame `t` for as long as it fills all the vectors.
/// Returns where it stopped.
template <int Outputs, int Vectors>
HWY_NOINLINE HWY_FLATTEN int run_tiles(const Step& step, const Chunk& chunk, const float* strip,
                                       int output, int t) {
    const Rows in{chunk, step.in}, side{chunk, step.side}, add{chunk, step.add};
    const Rows out{chunk, step.out};
    const Cursor cursor = chunk.cursors[step.in.cursor];
    const int dilation = step.dilation, oldest = (step.taps - 1) * dilation;
    for (const int end = chunk.frames - (Vectors - 1) * lanes; t < end; t += Vectors * lanes) {
        Tile<Outputs, Vectors> tile{};  // on Arm, an implicit constructor would lack our target
        for (int o = 0; o < Outputs; ++o) {
            for (int v = 0; v < Vectors; ++v) tile.sums[o][v] = all(strip[o]);
        }
        const float* weights = strip + Outputs;
        for (int delay = oldest; delay >= 0; delay -= dilation) {
            const int lap = cursor.frame - delay < -chunk_frames ? cursor.lap : 0;
            weights = tile.gather(in.first + (t + lap - delay), in.stride, in.channels, weights);
        }
        tile.gather(side.first + t, side.stride, side.channels, weights);
        if (add.channels != 0) {
            for (int o = 0; o < Outputs; ++o) {
                for (int v = 0; v < Vectors; ++v) {
                    tile.sums[o][v] =
                        hn::Add(tile.sums[o][v], load(add[output + o] + t + v * lanes));
                }
            }
        }
        for (int o = 0; o < Outputs; ++o) {
            for (int v = 0; v < Vectors; ++v) {
                store(tile.sums[o][v], out[output + o] + t + v * lanes);
            }
        }
    }
    return t;
}

template <int Outputs = strip_outputs>
void run_conv(const Step& step, const Chunk& chunk, int output = 0) {
    constexpr int registers = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 16 : 32;
    constexpr int vectors = 5 * Outputs < registers ? 4 : 2;
    const int rows = 1 + step.taps * step.in.channels + step.side.channels;
    for (; output + Outputs <= step.out.channels; output += Outputs) {
        const float* strip = chunk.weights + step.weights + output * rows;
        const int t = run_tiles<Outputs, vectors>(step, chunk, strip, output, 0);
        if (t < chunk.frames) run_tiles<Outputs, 1>(step, chunk, strip, output, t);
    }
    if constexpr (Outputs > 1) run_conv<Outputs - 1>(step, chunk, output);
}

template <Curve Kind>
HWY_NOINLINE HWY_FLATTEN void run_curve(const Step& step, const Chunk& chunk) {
    const Rows in{chunk, step.in}, add{chunk, step.add}, out{chunk, step.out}, sum{chunk, step.sum};
    const Activation activation = step.activation;
    const int frames = chunk.frames;
    for (int c = 0; c < out.channels; ++c) {
        const Vector slope = all(Kind == Curve::leaky ? chunk.weights[step.weights + c] : 0);
        for (int t = 0; t < frames; t += lanes) {
            const Vector y = shape<Kind>(load(in[c] + t), activation, slope);
            store(y, out[c] + t);
            if (sum.channels == 0) continue;
            store(add.channels == 0 ? y : hn::Add(y, load(add[c] + t)), sum[c] + t);
        }
    }
}

void run_activate(const Step& step, const Chunk& chunk) {
    switch (step.activation.curve) {
        case Curve::identity:
            return run_curve<Curve::identity>(step, chunk);
        case Curve::tanh:
            return run_curve<Curve::tanh>(step, chunk);
        case Curve::leaky:
            return run_curve<Curve::leaky>(step, chunk);
        case Curve::leaky_clamp:
            return run_curve<Curve::leaky_clamp>(step, chunk);
        case Curve::sigmoid:
            return run_curve<Curve::sigmoid>(step, chunk);
        case Curve::silu:
            return run_curve<Curve::silu>(step, chunk);
        case Curve::hardswish:
            return run_curve<Curve::hardswish>(step, chunk);
        case Curve::softsign:
            return run_curve<Curve::softsign>(step, chunk);
        case Curve::rough_tanh:
            return run_curve<Curve::rough_tanh>(step, chunk);
    }
}

void run_product(const Step& step, const Chunk& chunk) {
    const Rows in{chunk, step.in}, side{chunk, step.side}, add{chunk, step.add};
    const Rows out{chunk, step.out};
    const bool blend = step.kind == OpKind::blend;
    for (int c = 0; c < out.channels; ++c) {
        for (int t = 0; t < chunk.frames; t += lanes) {
            const Vector factor = load(side[c] + t);
            Vector rest = add.channels == 0 ? all(0) : load(add[c] + t);
            if (blend) rest = hn::NegMulAdd(rest, factor, rest);
            store(hn::MulAdd(load(in[c] + t), factor, rest), out[c] + t);
        }
    }
}

void run_all(std::span<const Step> steps, std::span<const Chunk> chunks) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const Step& step = steps[i];
        switch (step.kind) {
            case OpKind::conv:
                for (const Chunk& chunk : chunks) run_conv(step, chunk);
                break;
            case OpKind::activate:
                for (const Chunk& chunk : chunks) run_activate(step, chunk);
                break;
            case OpKind::scale:
            case OpKind::blend:
                for (const Chunk& chunk : chunks) run_product(step, chunk);
                break;
            case OpKind::lstm:
                i += step.lstm->run(steps.subspan(i), chunks) - 1;
                break;
        }
    }
}

}  // namespace sincline::detail::amp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail::amp {

HWY_EXPORT(run_all);

void run_steps(std::span<const Step> steps, std::span<const Chunk> chunks) noexcept {
    HWY_DYNAMIC_DISPATCH(run_all)(steps, chunks);
}

}  // namespace sincline::detail::amp
#endif
